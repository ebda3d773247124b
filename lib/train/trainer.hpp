// The one training loop, for both model families.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cli/recipe.hpp"
#include "nn/parameters.hpp"

namespace stemloop::train {

struct Options {
  int64_t steps = 1000, warmup_steps = 100;
  std::string optimizer = "adam";        // adam, or muon: Muon for hidden matrices, Adam elsewhere
  std::string schedule = "exponential";  // exponential (0.95 per 50,000 steps), or linear to zero
  double rate = 1.8e-3, beta1 = 0.9, beta2 = 0.95, weight_decay = 1e-8;
  double clip_norm = 10, ema_decay = 0.999;
  int64_t log_every = 50;
  double checkpoint_minutes = 10;
  // Above 0: the schedule's progress is the larger of step / steps and training time / minutes.
  double minutes = 0;
  bool half_precision_model = false;

  std::vector<cli::Setting> settings();  // The recipe's [train] section.
  void validate() const;                 // Throws UsageError, naming the key.

  // From 0 to 1, where the run ends, after `step` steps that took `seconds`.
  [[nodiscard]] double progress(int64_t step, double seconds) const;
  [[nodiscard]] double rate_at(int64_t step, double seconds) const;
};

struct Loss {
  Tensor total;                                       // A scalar with a graph.
  std::vector<std::pair<std::string, Tensor>> terms;  // Scalars to log.
  std::string samples;                                // Named if the step is not finite.
};

struct Task {
  nn::NamedTensors parameters;  // From nn::trainable_tensors(); updated in place.
  // Must depend only on the step (from 0) and the parameters, so that a resumed run repeats it.
  std::function<Loss(int64_t step)> loss;
  // Writes a model file from the averaged parameters, which are on the CPU. They are fp32, but for
  // the trainable ones under half_precision_model.
  std::function<void(const std::string& path, const nn::NamedTensors& averaged)> save_model;
  std::string identity;  // Recipe, seed and data. A checkpoint with another is refused.
  std::set<std::string> embedding_tables{};  // Matrices that Muon leaves to Adam.
};

// Creates the run folder. Call it before slow preparations, so that a bad -o is refused at once.
void check_folder(const std::string& folder);

// Writes checkpoint.safetensors, model.safetensors and log.tsv in `folder`, and resumes from a
// checkpoint found there. `stop_at` (0: the recipe's end) stops early without changing the
// schedule. On SIGTERM, SIGUSR1 or SIGINT it finishes the step, saves, and throws.
void run(Task& task, const Options& options, const std::string& folder, int64_t stop_at);

}  // namespace stemloop::train
