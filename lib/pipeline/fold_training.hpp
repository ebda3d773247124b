#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/compute.hpp"

namespace stemloop::pipeline {

struct FoldTrainingRequest {
  std::string recipe, data, output;
  std::string model;           // To start from; empty for scratch.
  std::string language_model;  // Overrides the recipe's and the model's.
  std::vector<std::string> overrides, component_files;
  int64_t max_steps = 0;
  uint64_t seed = 101;
  ComputeOptions compute;
};

void train_fold_model(const FoldTrainingRequest& request);

}  // namespace stemloop::pipeline
