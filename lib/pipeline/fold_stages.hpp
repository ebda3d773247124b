// A run is up to three stages, each starting from the model of the one before.
#pragma once

#include <string>
#include <vector>

#include "pipeline/fold_recipe.hpp"

namespace stemloop::pipeline {

struct Stage {
  enum class Kind { kAdapters, kTrain, kConfidence };

  Kind kind;
  std::string name;  // Of its recipe section, and of its folder.
  train::Options options;
};

// Those that have steps and something to train. Throws UsageError if there is none.
std::vector<Stage> plan_stages(const FoldRecipe& recipe, int process_count);

// The model's tensors on the device, and any low-rank factors. Only the stage's need gradients.
nn::NamedTensors stage_parameters(const Stage& stage, const FoldRecipe& recipe,
                                  const nn::NamedTensors& values, at::Device device,
                                  const Random& random);

// The settings that shape a stage's result. A later stage's can change without undoing it.
std::string stage_settings(const Stage& stage, FoldRecipe recipe);

}  // namespace stemloop::pipeline
