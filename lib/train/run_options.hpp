// The part of the command line that both training tools share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/tool.hpp"
#include "core/compute.hpp"

namespace stemloop::train {

struct RunOptions {
  std::string recipe, output;
  std::vector<std::string> overrides;  // "key=value"
  int64_t max_steps = 0;               // 0: the recipe's end
  uint64_t seed = 101;
  ComputeOptions compute;
};

// --recipe, -o, --set, --max-steps, --seed, --device, --precision and --threads.
void add_run_options(cli::Tool& tool, RunOptions& options, const std::string& recipe_names);

}  // namespace stemloop::train
