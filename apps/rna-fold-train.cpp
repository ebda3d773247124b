#include "cli/tool.hpp"
#include "pipeline/fold_training.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-fold-train", "Train or fine-tune the structure network",
                 "rna-fold-train --recipe finetune --model bundled --data structures/ -o run/");
  pipeline::FoldTrainingRequest request;
  tool.add("--data", &request.data, "A set from rna-data, or a folder of PDB or mmCIF files")
      .required()
      .value_name("DIR");
  train::add_run_options(tool, request.run,
                         "finetune, finetune-low-rank, confidence, small, paper-...");
  tool.add("--model", &request.model, "Model to start from, by path or name; default: from scratch")
      .value_name("MODEL");
  tool.add("--lm", &request.language_model, "Language model to fuse with, by path or name")
      .value_name("MODEL");
  tool.add("--features", &request.features, "Embeddings from rna-embed; missing ones are computed")
      .value_name("DIR");
  tool.add("--validation", &request.validation, "Validate on this set, and hold nothing out")
      .value_name("DIR");
  tool.add("--components", &request.component_files,
           "Component CIF for residues that are not built in")
      .value_name("FILE");
  return tool.run(argc, argv, [&] { pipeline::train_fold_model(request); });
}
