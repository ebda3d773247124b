#pragma once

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

// Every setting of rna-fold-train; man/stemloop-recipe.5 describes them.
struct FoldRecipe {
  weights::FoldModel model{.name = "trained"};  // Its architecture applies only from scratch.
  BatchOptions batch;
  fold::StepOptions step{.cycles = 4};  // Each step draws from 1 to this many cycles.
  int rollout_every = 1;
  double pair_dropout = 0.25, msa_dropout = 0.15;
  train::Options train;

  std::vector<cli::Setting> settings();
  void check(const std::string& source) const;  // Throws on values that cannot work.
};

}  // namespace stemloop::pipeline
