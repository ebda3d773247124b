#include <string>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "score/score_table.hpp"

using namespace stemloop;

int main(int argc, char** argv) {
  cli::Tool tool("rna-tmscore", "Score RNA models against experimental structures by TM-score",
                 "rna-tmscore out/hairpin/model_1.cif native.pdb");
  std::string model;
  std::string native;
  std::string pairs;
  std::string chain_ids = "author";
  bool usalign = false;
  int threads = 0;
  score::ScoreOptions options;
  score::SuperpositionFiles files;
  tool.add("model", &model, "PDB or mmCIF; - for stdin").value_name("FILE");
  tool.add("native", &native, "The reference, whose length normalises the score")
      .value_name("FILE");
  tool.add("--pairs", &pairs, "Table with columns model and native; paths are relative to it")
      .value_name("FILE");
  tool.add("-o,--output", &options.output, "Table of scores; - for stdout").value_name("FILE");
  tool.add("--usalign", &usalign, "Do exactly as USalign -atom \"C1'\" -mol RNA -TMscore 1");
  tool.add("--model-chain", &options.model_chains.ids,
           "Chains to use, such as A or A,B; _ is blank")
      .value_name("IDS");
  tool.add("--native-chain", &options.native_chains.ids, "Likewise, in matching order")
      .value_name("IDS");
  tool.add("--chain-ids", &chain_ids, "Which of mmCIF's chain ids are meant")
      .choices({"author", "label"});
  tool.add("--matrix", &files.matrix, "Write the motion that takes the model onto the native")
      .value_name("FILE");
  tool.add("--superposed", &files.moved_model, "Write the moved model: .pdb or .cif")
      .value_name("FILE");
  tool.add_threads(threads);

  return tool.run(argc, argv, [&] {
    if (pairs.empty() ? native.empty() : !model.empty()) {
      throw UsageError("give either a model and a native, or --pairs TABLE");
    }
    options.rules = usalign ? score::Rules::kUsalign : score::Rules::kDefault;
    options.model_chains.by_label = options.native_chains.by_label = chain_ids == "label";
    if (pairs.empty()) {
      score::score_pair(model, native, options, files);
    } else if (files.matrix.empty() && files.moved_model.empty()) {
      score::score_table(pairs, options, threads);
    } else {
      throw UsageError("--matrix and --superposed take one pair, not --pairs");
    }
  });
}
