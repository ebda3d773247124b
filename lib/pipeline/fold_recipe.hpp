#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fold/objective.hpp"
#include "train/trainer.hpp"

namespace stemloop::pipeline {

struct BatchOptions {
  int longest_target = 0;  // Tokens. If above 0, longer targets are left out.
  int crop_tokens = 384;
  double spatial_crop_chance = 0.75;
  int targets = 1;  // The most in one step.
  int tokens = 0;   // If above 0, steps with long targets hold fewer, to stay near this total.
};

// Every setting of rna-fold-train; its man page describes them.
struct FoldRecipe {
  weights::FoldModel model;
  bool needs_start = false;  // Refuse to train from scratch.
  BatchOptions batch;
  fold::StepOptions step{.cycles = 4};  // Each step draws from 1 to this many cycles.
  int rollout_every = 1;
  double pair_dropout = 0.25, msa_dropout = 0.15;
  train::Options train;

  std::vector<cli::Setting> settings();
};

// The recipe is laid over the description of the model to start from, if there is one. Throws on
// values that cannot work, and on another architecture than that model's.
FoldRecipe read_fold_recipe(const std::string& name, const std::vector<std::string>& overrides,
                            const std::optional<io::Safetensors>& start);

}  // namespace stemloop::pipeline
