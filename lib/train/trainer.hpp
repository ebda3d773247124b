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
#include "train/processes.hpp"

namespace stemloop::train {

struct Options {
  int64_t steps = 1000, warmup_steps = 100;
  int64_t batch = 1;  // Parts in one step, over all processes. Gradients are their mean.
  std::string optimizer = "adam";        // adam, or muon: Muon for hidden matrices, Adam elsewhere
  std::string schedule = "exponential";  // exponential (0.95 per 50,000 steps), linear or constant
  double rate = 1.8e-3, beta1 = 0.9, beta2 = 0.95, weight_decay = 1e-8;
  double clip_norm = 10;
  double ema_decay = 0.999;  // 0: no average, whatever ema_share is.
  bool ema_warmup = true;    // A short memory at first, so that the start is soon forgotten.
  // Above 0: the warm-up, and the average's memory, as shares of the run. They take the place of
  // warmup_steps and ema_decay.
  double warmup_share = 0, ema_share = 0;
  int64_t log_every = 50;
  int64_t validate_every = 0;  // Steps; 0 for never. Also before the first step and after the last.
  int64_t patience = 0;  // Above 0: stop after this many validations without a gain; keep the best.
  double checkpoint_minutes = 10;
  // Above 0: the schedule's progress is the larger of step / steps and training time / minutes.
  double minutes = 0;
  bool half_precision_model = false;  // For Task::save_model to honour.

  std::vector<cli::Setting> settings();  // The recipe's [train] section.
  // Throws UsageError, naming the key. Call it early, so that a mistake is refused at once.
  void validate(int process_count = 1) const;

  // From 0 to 1, where the run ends, after `step` steps that took `seconds`.
  [[nodiscard]] double progress(int64_t step, double seconds) const;
  [[nodiscard]] double rate_at(int64_t step, double seconds) const;
  [[nodiscard]] double average_decay() const;
};

struct Loss {
  Tensor total;  // A scalar. Without a graph, the part adds nothing to the gradient.
  std::vector<std::pair<std::string, Tensor>> terms;  // Scalars to log; they may differ by part.
  std::string samples;                                // Named if the part is not finite.
};

using Scores = std::vector<std::pair<std::string, double>>;  // The first decides; higher is better.
using Part = std::function<Loss()>;  // The forward pass, on data that is already loaded.

struct Task {
  nn::NamedTensors parameters;  // Those that require gradients are updated in place.
  // Runs ahead on other threads, several at once, so it reads no parameter and uses no GPU. It
  // depends only on the step and part (from 0), so that a resumed run and any number of processes
  // see the same data. A part may be loaded and run again, to trace a gradient that is not finite.
  std::function<Part(int64_t step, int64_t part)> load;
  // Optional. Called in every process, without gradients, and gives each the same scores.
  std::function<Scores(const nn::NamedTensors& averaged)> validate;
  // Called in the leader. `averaged` has every parameter, in fp32 on the device.
  std::function<void(const std::string& path, const nn::NamedTensors& averaged)> save_model;
  // Recipe, seed, data and the parameters that do not train, one to a line. A checkpoint or a
  // process with another is refused.
  std::string identity;
  std::set<std::string> embedding_tables{};  // Matrices that Muon leaves to Adam.
};

struct Outcome {
  int64_t steps = 0;      // Done so far, over all restarts.
  int64_t kept_step = 0;  // That of the model file: the last, or under `patience` the best.
  bool finished = false;  // False if `stop_at` came first.
};

// Creates the run folder. Call it before slow preparations, so that a bad -o is refused at once.
void check_folder(const std::string& folder);

// Writes checkpoint.safetensors, model.safetensors, log.tsv, validation.tsv and loss.svg in
// `folder`, and resumes from a checkpoint found there. `stop_at` (0: the recipe's end) stops early
// without changing the schedule. On SIGTERM, SIGUSR1 or SIGINT it finishes the step, saves, and
// throws. On return, model.safetensors is complete for every process; it, and not
// `task.parameters`, is the result. A run that is already finished returns at once and rewrites
// nothing.
Outcome run(Task& task, const Options& options, const Processes& processes,
            const std::string& folder, int64_t stop_at);

}  // namespace stemloop::train
