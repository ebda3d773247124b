#include "cli/tool.hpp"
#include "pipeline/lm_pretraining.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-lm-train", "Pretrain an RNA language model on sequences",
                 "rna-lm-train --recipe tiny --data sequences.fa.gz -o run/");
  std::string fasta;
  train::RunOptions job;
  tool.add("--data", &fasta, "RNA sequences in FASTA; - for stdin").required().value_name("FILE");
  train::add_run_options(tool, job, "tiny");
  return tool.run(argc, argv, [&] { pipeline::pretrain_language_model(fasta, job); });
}
