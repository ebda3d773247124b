#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "train/trainer.hpp"

namespace stemloop::train {
namespace {

constexpr int64_t kDecayInterval = 50000;  // Steps
constexpr double kDecayFactor = 0.95;

template <typename Value>
void require(bool holds, const char* key, const Value& value, const char* expected) {
  if (!holds) throw UsageError("train.", key, " is ", value, "; expected ", expected);
}

}  // namespace

std::vector<cli::Setting> Options::settings() {
  return {{"train.steps", &steps},
          {"train.minutes", &minutes},
          {"train.warmup_steps", &warmup_steps},
          {"train.optimizer", &optimizer},
          {"train.schedule", &schedule},
          {"train.rate", &rate},
          {"train.beta1", &beta1},
          {"train.beta2", &beta2},
          {"train.weight_decay", &weight_decay},
          {"train.clip_norm", &clip_norm},
          {"train.ema_decay", &ema_decay},
          {"train.log_every", &log_every},
          {"train.checkpoint_minutes", &checkpoint_minutes},
          {"train.half_precision_model", &half_precision_model}};
}

void Options::validate() const {
  constexpr const char* kFraction = "at least 0 and less than 1";
  require(steps > 0, "steps", steps, "1 or more");
  require(minutes >= 0, "minutes", minutes, "0 or more");
  require(warmup_steps >= 0, "warmup_steps", warmup_steps, "0 or more");
  require(optimizer == "adam" || optimizer == "muon", "optimizer", optimizer, "adam or muon");
  require(schedule == "exponential" || schedule == "linear", "schedule", schedule,
          "exponential or linear");
  require(rate > 0 && std::isfinite(rate), "rate", rate, "a number above 0");
  require(beta1 >= 0 && beta1 < 1, "beta1", beta1, kFraction);
  require(beta2 >= 0 && beta2 < 1, "beta2", beta2, kFraction);
  require(weight_decay >= 0, "weight_decay", weight_decay, "0 or more");
  require(clip_norm > 0, "clip_norm", clip_norm, "a number above 0");
  require(ema_decay >= 0 && ema_decay < 1, "ema_decay", ema_decay, kFraction);
  require(log_every > 0, "log_every", log_every, "1 or more");
  require(checkpoint_minutes >= 0, "checkpoint_minutes", checkpoint_minutes, "0 or more");
}

double Options::progress(int64_t step, double seconds) const {
  const double by_steps = static_cast<double>(step) / static_cast<double>(steps);
  const double by_time = minutes > 0 ? seconds / (60 * minutes) : 0;
  return std::min(1.0, std::max(by_steps, by_time));
}

double Options::rate_at(int64_t step, double seconds) const {
  const double warmup =
      step < warmup_steps ? static_cast<double>(step + 1) / static_cast<double>(warmup_steps) : 1;
  const int64_t decays = step / kDecayInterval;
  const double decay =
      schedule == "linear" ? 1 - progress(step, seconds) : std::pow(kDecayFactor, decays);
  return rate * warmup * decay;
}

}  // namespace stemloop::train
