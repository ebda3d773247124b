#include "cli/tool.hpp"
#include "pipeline/fold_training.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-fold-train", "Train the structure network on a folder of structures",
                 "rna-fold-train --recipe small --data structures/ --max-steps 20 -o run/");
  pipeline::FoldTrainingRequest request;
  tool.add("--recipe", &request.recipe, "small, finetune, bundled, or an INI file")
      .required()
      .value_name("NAME");
  tool.add("--data", &request.data, "Folder of PDB or mmCIF files").required().value_name("DIR");
  tool.add("-o,--output", &request.output, "Run folder; a checkpoint there is resumed")
      .required()
      .value_name("DIR");
  tool.add("--model", &request.model, "Model to start from, by path or name; default: from scratch")
      .value_name("MODEL");
  tool.add("--lm", &request.language_model, "Language model to fuse with, by path or name")
      .value_name("MODEL");
  tool.add("--set", &request.overrides, "Override a recipe value; repeatable")
      .value_name("KEY=VALUE");
  tool.add("--components", &request.component_files,
           "Component CIF for residues that are not built in")
      .value_name("FILE");
  tool.add("--max-steps", &request.max_steps, "Stop after this step; the schedule is unchanged")
      .range(1, 1e12);
  tool.add_seed(request.seed);
  tool.add_compute(request.compute);
  return tool.run(argc, argv, [&] { pipeline::train_fold_model(request); });
}
