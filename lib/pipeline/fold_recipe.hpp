#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/filter.hpp"
#include "fold/objective.hpp"
#include "train/trainer.hpp"

namespace stemloop::pipeline {

struct DataOptions {
  data::Filter filter;
  std::string alignments = "available";  // Or "required" of some entry, or "none".
  bool weight_by_cluster = true;
};

struct BatchOptions {
  int crop_tokens = 384;
  double spatial_crop_chance = 0.75;
  int targets = 1;  // The most in one pass of the network.
  int tokens = 0;   // If above 0, passes with long targets hold fewer, to stay near this total.
};

// Cycles and steps of 0 are the model's own.
struct QuickSampling {
  int cycles = 0, steps = 0, samples = 1;

  [[nodiscard]] weights::Sampling over(weights::Sampling sampling) const;
};

struct ValidationOptions {
  double share = 0;   // Of the clusters, held out.
  int targets = 32;   // The most to predict.
  int longest = 400;  // Tokens.
  QuickSampling sampling;
};

// What the stages before and after [train] set for themselves.
struct StageSchedule {
  int64_t steps = 0, warmup_steps = 1;
  std::string schedule = "constant";
  double rate = 1e-3, ema_decay = 0;
};

// Every setting of rna-fold-train; its man page describes them.
struct FoldRecipe {
  weights::FoldModel model;
  bool needs_start = false;  // Refuse to train from scratch.
  DataOptions data;
  BatchOptions batch;
  fold::StepOptions step{.cycles = 4};  // Each pass draws from 1 to this many cycles.
  int rollout_every = 1;
  double pair_dropout = 0.25, msa_dropout = 0.15;
  ValidationOptions validation;
  StageSchedule adapters, confidence;
  train::Options train;
  int low_rank = 0;
  QuickSampling confidence_sampling;

  std::vector<cli::Setting> settings();
  [[nodiscard]] bool changes_structures() const { return adapters.steps > 0 || train.steps > 0; }
};

// The recipe is laid over the description of the model to start from, if there is one. Throws on
// values that cannot work, and on another architecture than that model's.
FoldRecipe read_fold_recipe(const std::string& name, const std::vector<std::string>& overrides,
                            const std::optional<io::Safetensors>& start);

}  // namespace stemloop::pipeline
