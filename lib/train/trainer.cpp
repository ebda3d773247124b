#include "train/trainer.hpp"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <optional>

#include "core/log.hpp"
#include "core/progress.hpp"
#include "io/table.hpp"
#include "train/checkpoint.hpp"
#include "train/history.hpp"
#include "train/optimizer.hpp"
#include "train/run_folder.hpp"
#include "train/step.hpp"
#include "train/stop_signals.hpp"

namespace stemloop::train {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int kMaxSkippedInARow = 20;
constexpr double kSecondsBetweenLogWrites = 5;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Where a run stands. It is the same in every process, so all take the same decisions.
struct Position {
  int64_t step = 0;     // Steps done, skipped ones included.
  int64_t updates = 0;  // Those that changed the parameters.
  int64_t skipped_in_a_row = 0;
  double seconds = 0;  // Of training, over all restarts.
  int64_t validated_step = -1, best_step = -1, validations_since_best = 0;
  double best_score = 0;

  // Views of the fields, for a checkpoint to read and write.
  nn::NamedTensors tensors() {
    const auto whole = [](int64_t& field) { return at::from_blob(&field, {}, at::kLong); };
    const auto real = [](double& field) { return at::from_blob(&field, {}, at::kDouble); };
    return {{"step", whole(step)},
            {"updates", whole(updates)},
            {"skipped_in_a_row", whole(skipped_in_a_row)},
            {"seconds", real(seconds)},
            {"validated_step", whole(validated_step)},
            {"best_step", whole(best_step)},
            {"validations_since_best", whole(validations_since_best)},
            {"best_score", real(best_score)}};
  }
};

// A checkpoint is always written before the files that follow from it, and the model last. So a
// finished checkpoint with a model beside it means that everything is complete.
class Run {
 public:
  Run(const Task& task, const Options& options, const Processes& processes, const fs::path& folder,
      int64_t stop_at)
      : task_(task),
        options_(options),
        processes_(processes),
        folder_(folder),
        checkpoint_(folder / "checkpoint.safetensors"),
        model_(folder / "model.safetensors"),
        end_step_(stop_at > 0 ? std::min(stop_at, options.steps) : options.steps),
        optimizer_(task.parameters, task.embedding_tables, options),
        arrival_(at::full({std::ssize(optimizer_.trainable())}, Reducer::kNotSeen)) {
    if (!keeps_best() || !processes.leads()) return;
    for (const auto& [name, parameter] : task.parameters) {
      if (parameter.requires_grad()) best_[name] = at::zeros(parameter.sizes());
    }
  }

  Outcome complete() {
    resume();
    if (!from_leader(finished() && fs::exists(model_))) {
      const bool signalled = train();
      wind_up(signalled);
      if (signalled) {
        StopSignals::clear();
        throw Error("stopped by a signal after step ", position_.step, " and saved ", checkpoint_,
                    "; run the same command to continue");
      }
      log::note("wrote ", model_, " after ", position_.step, " steps",
                kept_step() == position_.step ? "" : cat(", as it was at step ", kept_step()));
    } else {
      log::note(model_, " is already complete");
    }
    return {position_.step, kept_step(), finished_};
  }

 private:
  [[nodiscard]] bool validates() const { return task_.validate && options_.validate_every > 0; }
  [[nodiscard]] bool keeps_best() const { return validates() && options_.patience > 0; }
  [[nodiscard]] double progress() const {
    return position_.step == 0 ? 0 : options_.progress(position_.step, position_.seconds);
  }
  [[nodiscard]] bool unvalidated() const {
    return validates() && position_.validated_step != position_.step;
  }
  [[nodiscard]] bool out_of_patience() const {
    return keeps_best() && position_.validations_since_best >= options_.patience;
  }
  [[nodiscard]] bool finished() const {
    return out_of_patience() || (progress() >= 1 && !unvalidated());
  }
  [[nodiscard]] int64_t kept_step() const {
    return keeps_best() && position_.best_step >= 0 ? position_.best_step : position_.step;
  }

  template <typename Number>
  [[nodiscard]] Number from_leader(Number value) const {
    const double mine = processes_.leads() ? static_cast<double>(value) : 0;
    return static_cast<Number>(processes_.sum(at::full({1}, mine, at::kDouble)).item<double>());
  }

  // All that a checkpoint holds but the history. Write into it to restore.
  nn::NamedTensors state() {
    nn::NamedTensors tensors = optimizer_.state();
    tensors.merge(position_.tensors());
    tensors["gradient_arrival"] = arrival_;
    for (const auto& [name, value] : best_) tensors["best/" + name] = value;
    return tensors;
  }

  void resume() {
    const std::vector<std::string> identities =
        processes_.gather(cat(task_.identity, "\nlast step = ", end_step_));
    for (size_t rank = 0; rank < identities.size(); ++rank) {
      if (identities[rank] != identities[processes_.rank()]) {
        throw UsageError("process ", rank, " has another recipe, seed or data: ",
                         first_difference(identities[rank], identities[processes_.rank()]),
                         "; start all with the same command");
      }
    }
    if (processes_.leads()) lock_.emplace(folder_);
    if (fs::exists(checkpoint_)) {
      const Checkpoint checkpoint(checkpoint_, task_.identity);
      checkpoint.restore(state());
      history_.log.restore("log", checkpoint);
      history_.validation.restore("validation", checkpoint);
      if (!finished()) log::note("resuming from step ", position_.step, " of ", checkpoint_);
    } else if (fs::exists(model_)) {
      throw InputError(model_, "has no checkpoint beside it, and a new run would replace it; ",
                       "move it, or choose another -o");
    } else if (processes_.leads()) {
      fs::remove(folder_ / "validation.tsv");  // Of a run that never reached a checkpoint.
    }
    if (const int64_t step = from_leader(position_.step); step != position_.step) {
      throw InputError(checkpoint_, "is at step ", position_.step, " here and at step ", step,
                       " for process 0; -o must be one folder that all the processes share");
    }
    finished_ = finished();
    start_ = position_;
  }

  // Until the run is finished or at its last step, or else returns true: a process got a signal.
  bool train() {
    Stepper stepper(task_, options_.batch, processes_, optimizer_, arrival_, position_.step,
                    end_step_);
    Progress bar("training", options_.steps);
    started_ = Clock::now();
    Position saved = position_;
    while (!finished()) {
      const double seconds = processes_.leads() ? start_.seconds + seconds_since(started_) : 0;
      const Tensor agreed =
          processes_.sum(at::tensor({seconds, StopSignals::received() ? 1.0 : 0.0}, at::kDouble));
      position_.seconds = agreed[0].item<double>();
      if (finished()) break;
      if (agreed[1].item<double>() > 0) return true;

      if (position_.step > start_.step) {
        bar.show(progress(), cat("step ", position_.step, ", ", time_left(), " left"));
      }
      if (unvalidated() && (position_.step % options_.validate_every == 0 || progress() >= 1)) {
        validate();
      } else if (position_.step >= end_step_) {
        break;
      } else if (position_.step > saved.step && position_.skipped_in_a_row == 0 &&
                 position_.seconds - saved.seconds >= 60 * options_.checkpoint_minutes) {
        // Never while steps are failing: the last checkpoint may be the last sound state.
        save_checkpoint();
        save_results();
        saved = position_;
      } else {
        take_step(stepper);
      }
      if (history_changed_ && seconds_since(history_written_) > kSecondsBetweenLogWrites) {
        write_history();
      }
    }
    return false;
  }

  void take_step(Stepper& stepper) {
    const Clock::time_point begun = Clock::now();
    const StepResult result = stepper.compute_gradient(position_.step);
    MeansTable& table = history_.log;
    if (result.fault.empty()) {
      const double rate = options_.rate_at(position_.step, position_.seconds);
      position_.updates += optimizer_.update(rate, result.gradient_norm) ? 1 : 0;
      optimizer_.average(position_.step);
      position_.skipped_in_a_row = 0;
      for (const Scores& terms : result.parts) {
        for (const auto& [name, value] : terms) table.add(name, value);
      }
      table.add("gradient_norm", result.gradient_norm);
      table.add("rate", rate);
      table.add("step_seconds", seconds_since(begun));
      table.set("peak_memory_gb", result.peak_bytes / 1e9);
    } else {
      if (processes_.leads()) log::warn("skipped step ", position_.step + 1, ": ", result.fault);
      ++position_.skipped_in_a_row;
    }
    optimizer_.clear_gradients();
    ++position_.step;
    if (position_.skipped_in_a_row == kMaxSkippedInARow) fail_for_skipped_steps();
    if (position_.step % options_.log_every == 0) end_log_row();
  }

  [[noreturn]] void fail_for_skipped_steps() {
    write_history();
    processes_.wait_for_all();
    throw Error("the last ", position_.skipped_in_a_row, " steps were not finite; check the ",
                "samples named above, or start again with a lower train.rate");
  }

  void validate() {
    const at::NoGradGuard no_grad;
    const nn::NamedTensors& averaged = optimizer_.averaged();
    const Scores scores = task_.validate(averaged);
    const double score = from_leader(scores.at(0).second);
    position_.validated_step = position_.step;
    ++position_.validations_since_best;
    if (position_.best_step < 0 || score > position_.best_score) {
      position_.best_step = position_.step;
      position_.best_score = std::isnan(score) ? -HUGE_VAL : score;
      position_.validations_since_best = 0;
      for (const auto& [name, value] : best_) value.copy_(averaged.at(name));
    }
    for (const auto& [name, value] : scores) history_.validation.add(name, value);
    log::note("validation at step ", position_.step, ": ",
              history_.validation.end_row(position_.step, position_.seconds));
    history_changed_ = true;
  }

  void wind_up(bool signalled) {
    finished_ = finished();
    if (!signalled && position_.updates == 0) {
      if (position_.skipped_in_a_row > 0) fail_for_skipped_steps();
      if (finished_) throw Error("the loss depended on no trainable parameter in any step");
    }
    if (out_of_patience()) {
      log::note("stopping early: no gain since the validation at step ", position_.best_step);
    }
    if (finished_ && processes_.leads()) fs::remove(model_);
    save_checkpoint();
    // The checkpoint knows nothing of these two, so where a run pauses does not change its course.
    end_log_row();
    if (!signalled && unvalidated()) validate();
    save_results();
    processes_.wait_for_all();
  }

  void end_log_row() {
    if (!history_.log.row_is_open()) return;
    const double seconds = start_.seconds + seconds_since(started_);
    const bool under_way = position_.step > start_.step && progress() < 1 && !finished_;
    log::note("step ", position_.step, " (", io::fixed(100 * progress(), 0), "%",
              under_way ? cat(", ", time_left(), " left") : "",
              "): ", history_.log.end_row(position_.step, seconds));
    history_changed_ = true;
  }

  // At the pace since this start, validation and checkpoints included.
  [[nodiscard]] std::string time_left() const {
    const double elapsed = seconds_since(started_);
    const double by_steps = elapsed * static_cast<double>(options_.steps - position_.step) /
                            static_cast<double>(position_.step - start_.step);
    const double by_time = (60 * options_.minutes) - start_.seconds - elapsed;
    return format_duration(options_.minutes > 0 ? std::min(by_steps, by_time) : by_steps);
  }

  void write_history() {
    if (processes_.leads()) history_.write(folder_);
    history_changed_ = false;
    history_written_ = Clock::now();
  }

  void save_checkpoint() {
    if (!processes_.leads()) return;
    nn::NamedTensors tensors = state();
    io::Metadata notes;
    history_.log.store("log", tensors, notes);
    history_.validation.store("validation", tensors, notes);
    write_checkpoint(checkpoint_, tensors, task_.identity, notes);
  }

  void save_results() {
    write_history();
    if (!processes_.leads()) return;
    nn::NamedTensors kept = optimizer_.averaged();
    if (kept_step() != position_.step) {
      for (const auto& [name, value] : best_) kept[name] = value.to(kept[name].device());
    }
    task_.save_model(model_, kept);
  }

  const Task& task_;
  const Options& options_;
  const Processes& processes_;
  fs::path folder_;
  std::string checkpoint_, model_;
  int64_t end_step_;
  std::optional<FolderLock> lock_;

  Optimizer optimizer_;
  Tensor arrival_;         // The Reducer's.
  nn::NamedTensors best_;  // In the leader, on the CPU: the average at the best validation.
  Position position_, start_;
  bool finished_ = false;  // As of the checkpoint.
  History history_;
  bool history_changed_ = false;
  Clock::time_point started_, history_written_;
};

}  // namespace

Outcome run(Task& task, const Options& options, const Processes& processes,
            const std::string& folder, int64_t stop_at) {
  options.validate(processes.count());
  check_folder(folder);
  const StopSignals signals;
  return Run(task, options, processes, folder, stop_at).complete();
}

}  // namespace stemloop::train
