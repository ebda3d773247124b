#include "train/trainer.hpp"

#include <ATen/core/grad_mode.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "core/log.hpp"
#include "train/checkpoint.hpp"
#include "train/optimizer.hpp"
#include "train/stop_signals.hpp"
#include "train/training_log.hpp"

namespace stemloop::train {
namespace {

constexpr int kMaxSkippedInARow = 20;

// The gradient norm, the total and then the terms, in one copy: the step's only wait for the
// device.
std::vector<float> fetch_scalars(const Tensor& gradient_norm, const Loss& loss) {
  const at::NoGradGuard no_grad;
  std::vector<Tensor> scalars{gradient_norm, loss.total};
  for (const auto& [name, term] : loss.terms) scalars.push_back(term);
  for (Tensor& scalar : scalars) scalar = scalar.to(gradient_norm.options()).reshape({1});
  const Tensor values = at::cat(scalars).cpu();
  const auto* first = values.const_data_ptr<float>();
  return {first, first + values.numel()};
}

// Returns false, having changed nothing, if the loss or a gradient is not finite.
bool take_step(const Task& task, int64_t step, double rate, Optimizer& optimizer,
               TrainingLog& history) {
  const Loss loss = task.loss(step);
  loss.total.backward();
  const std::vector<float> scalars = fetch_scalars(optimizer.gradient_norm(), loss);
  const float gradient_norm = scalars[0];
  const float total = scalars[1];
  const bool finite = std::isfinite(total) && std::isfinite(gradient_norm);
  if (finite) {
    optimizer.update(rate, gradient_norm);
    optimizer.average(step);
    history.add("rate", rate);
    history.add("gradient_norm", gradient_norm);
    history.add("loss", total);
    for (size_t i = 0; i < loss.terms.size(); ++i) history.add(loss.terms[i].first, scalars[2 + i]);
  } else {
    log::warn("skipped step ", step + 1, ": the ", std::isfinite(total) ? "gradient" : "loss",
              " is not finite on ", loss.samples);
  }
  optimizer.clear_gradients();
  return finite;
}

}  // namespace

void check_folder(const std::string& folder) {
  if (folder.empty() || folder == "-") throw UsageError("-o must name a folder");
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure)
    throw InputError(folder, "cannot be the run folder (", failure.message(),
                     "); choose another -o");
}

void run(Task& task, const Options& options, const std::string& folder, int64_t stop_at) {
  options.validate();
  const StopSignals signals;
  const std::filesystem::path root(folder);
  const std::string checkpoint = root / "checkpoint.safetensors";
  const std::string model = root / "model.safetensors";
  check_folder(folder);

  Optimizer optimizer(task.parameters, task.embedding_tables, options);
  Position position;
  if (std::filesystem::exists(checkpoint)) {
    position = restore_checkpoint(checkpoint, optimizer.state(), task.identity);
    log::note("resuming from step ", position.step, " of ", checkpoint);
  }
  TrainingLog history(root / "log.tsv", position.step);

  const auto progress = [&] { return options.progress(position.step, position.seconds); };
  const auto finished = [&] {
    return progress() >= 1 || (stop_at > 0 && position.step >= stop_at);
  };
  double saved_at = position.seconds;
  const auto save = [&] {
    history.flush(position, progress());
    write_checkpoint(checkpoint, optimizer.state(), task.identity, position);
    task.save_model(model, optimizer.averaged());
    saved_at = position.seconds;
  };

  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const double earlier_seconds = position.seconds;
  int skipped = 0;
  while (!finished() && !StopSignals::received()) {
    const double rate = options.rate_at(position.step, position.seconds);
    skipped = take_step(task, position.step, rate, optimizer, history) ? 0 : skipped + 1;
    ++position.step;
    position.seconds =
        earlier_seconds + std::chrono::duration<double>(Clock::now() - start).count();
    const bool never_updated = skipped == position.step && finished();
    if (skipped == kMaxSkippedInARow || never_updated) {
      throw Error("the last ", skipped, " steps were not finite; check the samples named above, ",
                  "or start again with a lower train.rate");
    }
    if (position.step % options.log_every == 0) history.flush(position, progress());
    // Never while steps are failing: the last checkpoint may be the last sound state.
    if (skipped == 0 && position.seconds - saved_at >= 60 * options.checkpoint_minutes) save();
  }
  save();
  if (!finished()) {
    throw Error("stopped by a signal after step ", position.step, " and saved ", checkpoint,
                "; run the same command to continue");
  }
  log::note("wrote ", model, " after ", position.step, " steps");
}

}  // namespace stemloop::train
