#include "train/run_options.hpp"

namespace stemloop::train {

void add_run_options(cli::Tool& tool, RunOptions& options, const std::string& recipe_names) {
  tool.add("--recipe", &options.recipe, recipe_names + ", or an INI file")
      .required()
      .value_name("NAME");
  tool.add("-o,--output", &options.output, "Run folder; a run found there is continued")
      .required()
      .value_name("DIR");
  tool.add("--set", &options.overrides, "Change one recipe value; may be repeated")
      .value_name("KEY=VALUE");
  tool.add("--max-steps", &options.max_steps,
           "Stop at this step, keeping the schedule; 0 for no limit")
      .range(0, 1e12);
  tool.add_seed(options.seed);
  tool.add_compute(options.compute);
  options.compute.threads = 0;  // Unless the user says, Processes shares out the node's CPUs.
}

}  // namespace stemloop::train
