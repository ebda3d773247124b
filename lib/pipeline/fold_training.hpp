#pragma once

#include <string>
#include <vector>

#include "train/run_options.hpp"

namespace stemloop::pipeline {

struct FoldTrainingRequest {
  train::RunOptions run;
  std::string data;
  std::string validation;      // Another set; empty to hold out the recipe's share of `data`.
  std::string model;           // To start from; empty for scratch.
  std::string language_model;  // Overrides the recipe's and the model's.
  std::vector<std::string> features, component_files;
};

void train_fold_model(const FoldTrainingRequest& request);

}  // namespace stemloop::pipeline
