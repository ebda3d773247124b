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
          {"train.batch", &batch},
          {"train.minutes", &minutes},
          {"train.warmup_steps", &warmup_steps},
          {"train.warmup_share", &warmup_share},
          {"train.optimizer", &optimizer},
          {"train.schedule", &schedule},
          {"train.rate", &rate},
          {"train.beta1", &beta1},
          {"train.beta2", &beta2},
          {"train.weight_decay", &weight_decay},
          {"train.clip_norm", &clip_norm},
          {"train.ema_decay", &ema_decay},
          {"train.ema_warmup", &ema_warmup},
          {"train.ema_share", &ema_share},
          {"train.log_every", &log_every},
          {"train.validate_every", &validate_every},
          {"train.patience", &patience},
          {"train.checkpoint_minutes", &checkpoint_minutes},
          {"train.half_precision_model", &half_precision_model}};
}

void Options::validate(int process_count) const {
  constexpr const char* kFraction = "at least 0 and less than 1";
  require(steps > 0, "steps", steps, "1 or more");
  require(batch > 0, "batch", batch, "1 or more");
  if (batch < process_count) {
    throw UsageError("train.batch is ", batch, ", which leaves some of the ", process_count,
                     " processes nothing to do; start at most ", batch,
                     ", or raise it with --set train.batch=", process_count);
  }
  require(minutes >= 0, "minutes", minutes, "0 or more");
  require(warmup_steps >= 0, "warmup_steps", warmup_steps, "0 or more");
  require(warmup_share >= 0 && warmup_share < 1, "warmup_share", warmup_share, kFraction);
  require(optimizer == "adam" || optimizer == "muon", "optimizer", optimizer, "adam or muon");
  require(schedule == "exponential" || schedule == "linear" || schedule == "constant", "schedule",
          schedule, "exponential, linear or constant");
  require(rate > 0 && std::isfinite(rate), "rate", rate, "a number above 0");
  require(beta1 >= 0 && beta1 < 1, "beta1", beta1, kFraction);
  require(beta2 >= 0 && beta2 < 1, "beta2", beta2, kFraction);
  require(weight_decay >= 0, "weight_decay", weight_decay, "0 or more");
  require(clip_norm > 0, "clip_norm", clip_norm, "a number above 0");
  require(ema_decay >= 0 && ema_decay < 1, "ema_decay", ema_decay, kFraction);
  require(ema_share >= 0 && ema_share < 1, "ema_share", ema_share, kFraction);
  require(log_every > 0, "log_every", log_every, "1 or more");
  require(validate_every >= 0, "validate_every", validate_every, "0 or more");
  require(patience >= 0, "patience", patience, "0 or more");
  require(patience == 0 || validate_every > 0, "patience", patience,
          "0, since train.validate_every is 0");
  require(checkpoint_minutes >= 0, "checkpoint_minutes", checkpoint_minutes, "0 or more");
}

double Options::progress(int64_t step, double seconds) const {
  const double by_steps = static_cast<double>(step) / static_cast<double>(steps);
  const double by_time = minutes > 0 ? seconds / (60 * minutes) : 0;
  return std::min(1.0, std::max(by_steps, by_time));
}

double Options::rate_at(int64_t step, double seconds) const {
  double warmup = 1;
  if (warmup_share > 0) {
    warmup = progress(step + 1, seconds) / warmup_share;
  } else if (warmup_steps > 0) {
    warmup = static_cast<double>(step + 1) / static_cast<double>(warmup_steps);
  }
  double decay = 1;
  if (schedule == "linear") decay = 1 - progress(step, seconds);
  const int64_t decays = step / kDecayInterval;
  if (schedule == "exponential") decay = std::pow(kDecayFactor, decays);
  return rate * std::min(warmup, 1.0) * decay;
}

double Options::average_decay() const {
  if (ema_decay == 0 || ema_share == 0) return ema_decay;
  return 1 - (1 / std::max(1.0, ema_share * static_cast<double>(steps)));
}

}  // namespace stemloop::train
