// Prints the GFLOP in a prediction's matrix products, attention and triangles included. Layers that
// run once for each target are left out, so it is a little low.
#include <iostream>

#include "cli/tool.hpp"
#include "weights/fold_model.hpp"

namespace {

using namespace stemloop;

constexpr double kAtomsPerNucleotide = 21.25, kWindowKeys = 128;

// These count multiply-adds. n is the number of tokens.
double pair_block(double n, double width, double hidden, double expansion) {
  const double triangles = 2 * (5 * width * hidden + width * width + n * hidden);
  const double attention = 2 * (5 * width * hidden + 2 * n * hidden);
  return n * n * (triangles + attention + 3 * expansion * width * width);
}

double transformer_block(double width, double keys) { return width * (11 * width + 2 * keys); }

double gigaflop(const weights::FoldArchitecture& a, const weights::Sampling& sampling, double n) {
  const double pairs = pair_block(n, a.c_z, a.c_z, 4);
  const double pairformer =
      pairs + n * a.c_s * (17.0 * a.c_s + 2 * n) + n * n * a.c_z * a.single_heads;
  const double cycle = a.pairformer_blocks * pairformer +
                       a.msa_blocks * (pairs + n * n * a.outer_hidden * a.outer_hidden * a.c_z) +
                       2.0 * a.template_blocks * pair_block(n, a.c_template, a.template_hidden, 2);
  const double per_atom =
      2.0 * a.atom_blocks * transformer_block(a.c_atom, kWindowKeys) + a.c_atom * a.c_token;
  const double per_token =
      a.diffusion_blocks * transformer_block(a.c_token, n) + kAtomsPerNucleotide * per_atom;
  const double step =
      n * (sampling.samples * per_token + 6.0 * a.diffusion_blocks * a.c_s * a.c_token);
  return 2e-9 * (sampling.cycles * cycle + sampling.steps * step +
                 sampling.samples * a.confidence_blocks * pairformer);
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("fold_work", "Count the arithmetic of a prediction, in GFLOP",
                 "fold_work model.safetensors 76 --cycles 10 --steps 200");
  std::string model;
  int length = 0;
  weights::Sampling sampling;
  tool.add("model", &model, "A structure model").required();
  tool.add("length", &length, "Nucleotides").required();
  tool.add("--cycles", &sampling.cycles, "Trunk passes");
  tool.add("--steps", &sampling.steps, "Diffusion steps");
  tool.add("--samples", &sampling.samples, "Structures");
  return tool.run(argc, argv, [&] {
    const weights::FoldModel described = weights::describe_fold_model(io::Safetensors(model));
    std::cout << gigaflop(described.architecture, sampling, length) << '\n';
  });
}
