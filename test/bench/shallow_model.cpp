// Writes base v1.0.0 with seeded weights and only one block of each kind that updates the pairs.
// Those blocks reuse each other's memory, so it reaches the full model's peak in a fraction of the
// time, less their weights. The diffusion blocks all stay, since each keeps its own biases.
#include "cli/tool.hpp"
#include "support/seeded_weights.hpp"
#include "weights/fold_model.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("shallow_model", "Write a model for measuring memory on long targets",
                 "shallow_model shallow.safetensors");
  std::string output;
  tool.add("output", &output, "Model file").required();
  return tool.run(argc, argv, [&] {
    const weights::FoldModel model{.name = "shallow",
                                   .architecture = {.template_blocks = 1,
                                                    .msa_blocks = 1,
                                                    .pairformer_blocks = 0,
                                                    .confidence_blocks = 0},
                                   .sampling = {.recycle_dropout_chance = 1}};
    const test::SeededWeights seeded(test::manifest_for(weights::fold_layout(model.architecture)));
    weights::write_fold_model(output, model, seeded.tensors());
  });
}
