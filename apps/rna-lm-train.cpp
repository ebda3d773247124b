#include "cli/tool.hpp"
#include "pipeline/lm_pretraining.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-lm-train", "Pretrain an RNA language model on sequences",
                 "rna-lm-train --recipe tiny --data sequences.fa.gz -o run/");
  pipeline::LmPretraining job;
  tool.add("--recipe", &job.recipe, "A bundled recipe (tiny), or an INI file")
      .required()
      .value_name("NAME");
  tool.add("--data", &job.fasta, "RNA sequences in FASTA; - for stdin")
      .required()
      .value_name("FILE");
  tool.add("-o,--output", &job.folder, "Folder for the model; a run found there is continued")
      .required()
      .value_name("DIR");
  tool.add("--set", &job.overrides, "Change one recipe value; may be repeated")
      .value_name("KEY=VALUE");
  tool.add("--max-steps", &job.max_steps, "Stop at this step, keeping the schedule; 0 for no limit")
      .range(0, 1e12);
  tool.add_seed(job.seed);
  tool.add_compute(job.compute);
  return tool.run(argc, argv, [&] { pipeline::pretrain_language_model(job); });
}
