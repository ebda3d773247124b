#include "train/step.hpp"

#include <ATen/DeviceAccelerator.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"

namespace stemloop::train {
namespace {

using Json = nlohmann::json;

// Allocated by tensors on a GPU, and resident on the CPU.
double peak_bytes(at::Device device) {
  if (device.is_cuda()) {
    return static_cast<double>(
        at::accelerator::getDeviceStats(device.index()).allocated_bytes[0].peak);
  }
  // Not getrusage(), whose peak includes that of the launcher.
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) break;
  }
  return 1024 * kibibytes;
}

// As CBOR, which unlike JSON text keeps numbers that are not finite and names that are not UTF-8.
std::vector<Json> gather_reports(const Processes& processes, const Json& mine) {
  if (!processes.launched()) return std::vector<Json>(1, mine);
  std::string bytes;
  Json::to_cbor(mine, bytes);
  std::vector<Json> all;
  for (const std::string& piece : processes.gather(bytes)) all.push_back(Json::from_cbor(piece));
  return all;
}

// One process's share of a step, fetched in one copy so that it waits for the device only once.
Json report_of(const std::vector<Loss>& losses, const Tensor& gradient_norm, at::Device device) {
  std::vector<Tensor> scalars{gradient_norm};
  for (const Loss& loss : losses) {
    for (const auto& [name, term] : loss.terms) scalars.push_back(term);
  }
  for (Tensor& scalar : scalars) scalar = scalar.to(gradient_norm.options()).reshape({1});
  const Tensor values = at::cat(scalars).cpu();
  const auto* next = values.const_data_ptr<float>();

  Json report{{"gradient_norm", *next++}, {"peak_bytes", peak_bytes(device)}};
  for (const Loss& loss : losses) {
    Scores terms;
    for (const auto& [name, term] : loss.terms) terms.emplace_back(name, *next++);
    report["parts"].push_back({{"samples", loss.samples}, {"terms", terms}});
  }
  return report;
}

// What is logged, with the total as its first term and without the graph.
Loss detached(Loss loss) {
  loss.terms.emplace(loss.terms.begin(), "loss", std::move(loss.total));
  for (auto& [name, term] : loss.terms) term = term.detach();
  return loss;
}

}  // namespace

Stepper::Stepper(const Task& task, int64_t batch, const Processes& processes, Optimizer& optimizer,
                 const Tensor& arrival, int64_t first_step, int64_t end_step)
    : task_(task),
      batch_(batch),
      processes_(processes),
      optimizer_(optimizer),
      loader_(task, batch, processes, first_step, end_step) {
  const at::Device device = processes.runtime().device;
  if (device.is_cuda()) at::accelerator::resetPeakStats(device.index());
  if (processes.launched()) {
    reducer_.emplace(optimizer.trainable(), arrival,
                     [&processes](const Tensor& values) { return processes.start_sum(values); });
  }
}

StepResult Stepper::compute_gradient(int64_t step) {
  optimizer_.clear_gradients();
  std::vector<Loss> losses;
  for (const int64_t part : loader_.share()) {
    Loss loss = loader_.next()();
    const Tensor share = loss.total / batch_;
    if (reducer_ && part == loader_.share().back()) {
      reducer_->backward(share);
    } else if (share.requires_grad()) {
      share.backward();
    }
    losses.push_back(detached(std::move(loss)));
  }
  const std::vector<Json> reports = gather_reports(
      processes_, report_of(losses, optimizer_.gradient_norm(), processes_.runtime().device));

  StepResult result;
  // The leader's, since another thread count would round it differently.
  result.gradient_norm = reports[0]["gradient_norm"];
  std::vector<std::string> samples;
  std::vector<std::string> bad_samples;
  for (int64_t part = 0; part < batch_; ++part) {
    const Json& report = reports[part % processes_.count()];
    const Json& entry = report["parts"][part / processes_.count()];
    result.peak_bytes = std::max(result.peak_bytes, report["peak_bytes"].get<double>());
    result.parts.push_back(entry["terms"].get<Scores>());
    samples.push_back(entry["samples"]);
    if (!std::isfinite(result.parts.back()[0].second)) bad_samples.push_back(samples.back());
  }
  if (!bad_samples.empty()) {
    result.fault = "the loss is not finite on " + join(bad_samples);
  } else if (!std::isfinite(result.gradient_norm)) {
    const std::string traced = batch_ > 1 ? trace_bad_gradient(step) : "";
    result.fault = "the gradient is not finite on " + (traced.empty() ? join(samples) : traced);
  }
  return result;
}

// The sum does not show which part spoiled it, so each runs again alone. Sound steps pay nothing.
std::string Stepper::trace_bad_gradient(int64_t step) {
  std::vector<std::string> mine;
  for (const int64_t part : loader_.share()) {
    optimizer_.clear_gradients();
    const Loss loss = task_.load(step, part)();
    if (loss.total.requires_grad()) loss.total.backward();
    if (!std::isfinite(optimizer_.gradient_norm().item<double>())) mine.push_back(loss.samples);
  }
  std::vector<std::string> all = processes_.gather(join(mine));
  std::erase(all, "");
  return join(all);
}

}  // namespace stemloop::train
