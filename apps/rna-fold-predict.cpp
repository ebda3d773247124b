#include "cli/tool.hpp"
#include "cli/value.hpp"
#include "pipeline/predict.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool(
      "rna-fold-predict", "Predict the 3D structure of RNA and its complexes",
      "rna-fold-predict targets.fa -o out/\n"
      "rna-fold-predict --model fused.safetensors --features features/ targets.fa -o out/");
  pipeline::PredictOptions options;
  std::string seed;
  tool.add("inputs", &options.inputs, "FASTA, or Protenix or AlphaFold 3 job JSON; - for stdin")
      .required()
      .value_name("FILE");
  tool.add("-o,--output", &options.output, "Folder for NAME/model_1.cif, ... and status.tsv")
      .required()
      .value_name("DIR");
  tool.add("--model", &options.model, "File, registry name or bundled; default: the best installed")
      .value_name("MODEL");
  tool.add("--features", &options.features, "Output of rna-embed and rna-msa-prep; may be repeated")
      .value_name("DIR");
  tool.add("--lm", &options.language_model, "Where the model's language model is, if not installed")
      .value_name("MODEL");
  tool.add("--msa", &options.msa,
           "force: use alignments even if the model was not trained with them; optional: let "
           "targets lack one; off: use none")
      .choices({"auto", "force", "optional", "off"});
  tool.add("--components", &options.components, "CIF of further components; may be repeated")
      .value_name("FILE");
  tool.add("--format", &options.format, "ModelCIF or PDB").choices({"cif", "pdb"});
  tool.add("--preset", &options.preset,
           "paper: 10 cycles, 200 steps, 5 raw samples, seed 101; fast: at most 4 cycles and 20 "
           "steps")
      .choices({"paper", "fast"});
  tool.add("--cycles", &options.cycles, "Trunk passes; default: the model's").range(1, 1000);
  tool.add("--steps", &options.steps, "Diffusion steps; default: the model's").range(1, 100000);
  tool.add("--samples", &options.samples, "Structures per seed; default: the model's")
      .range(1, 10000);
  tool.add("--seed", &seed, "Seed of every random draw; default: the job's modelSeeds, else 101")
      .range(0, 0x1p64)
      .value_name("N");
  tool.add("--max-memory", &options.max_memory,
           "Fit the work into this much, or refuse the target; default: what is free")
      .range(0, 1e6)
      .value_name("GB");
  tool.add("--batch-tokens", &options.batch_tokens,
           "Sample short targets together, up to this many tokens; default: 512 on a GPU, else 0")
      .range(0, 100000);
  tool.add_compute(options.compute);

  return tool.run(argc, argv, [&] {
    if (!seed.empty()) cli::parse_value(seed, &options.seed.emplace());
    options.version = cli::version();
    pipeline::predict_all(options);
  });
}
