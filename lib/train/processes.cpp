#include "train/processes.hpp"

#include <ATen/DeviceAccelerator.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "train/group.hpp"

namespace stemloop::train {
namespace {

ComputeOptions share_of_host(ComputeOptions compute, const Launch& launch) {
  if (compute.threads == 0) compute.threads = launch.threads(available_cpus());
  if ((compute.device == "auto" || compute.device == "cuda") && at::hasCUDA()) {
    compute.device = cat("cuda:", launch.gpu(static_cast<int>(at::getNumGPUs())));
  }
  return compute;
}

}  // namespace

struct Processes::State {
  Launch launch;
  ops::Runtime runtime;
  std::unique_ptr<Group> group;

  // After a failure the others may be anywhere, so closing in order could wait for ever. The
  // connections stay open until the error has been printed; then the process ends without the
  // libraries' exit handlers, which could wait as well.
  void abandon_group() {
    if (group.release() == nullptr) return;
    on_exit(
        [](int status, void* /*argument*/) {
          std::fflush(nullptr);
          std::_Exit(status);
        },
        nullptr);
  }
};

Processes::Processes(const ComputeOptions& compute) : state_(std::make_unique<State>()) {
  State& state = *state_;
  if (const std::optional<Launch> launch = read_launch(std::getenv)) {
    state.launch = *launch;
    if (!leads()) log::follow(rank());
    // Before the runtime, so that a process with a bad GPU is seen to die and is not waited for.
    state.group = std::make_unique<Group>(state.launch);
  }
  try {
    state.runtime = ops::start_runtime(launched() ? share_of_host(compute, state.launch) : compute);
    if (runtime().device.is_cuda()) at::accelerator::setDeviceIndex(runtime().device.index());
    if (launched()) state.group->connect(runtime());
    wait_for_all();
  } catch (...) {
    state.abandon_group();
    throw;
  }
}

Processes::~Processes() {
  if (std::uncaught_exceptions() > 0) {
    state_->abandon_group();
    return;
  }
  try {
    wait_for_all();
  } catch (const std::exception& error) {
    log::warn(describe(error));  // This process's own work is complete.
    state_->abandon_group();
  }
}

const ops::Runtime& Processes::runtime() const { return state_->runtime; }
int Processes::rank() const { return state_->launch.rank; }
int Processes::count() const { return state_->launch.count; }
bool Processes::launched() const { return state_->group != nullptr; }

void Processes::wait_for_all() const { static_cast<void>(sum(at::zeros({1}))); }

Tensor Processes::sum(const Tensor& values) const {
  if (!launched() || values.numel() == 0) return values.clone();
  const Tensor total = values.to(runtime().device).clone(at::MemoryFormat::Contiguous);
  start_sum(total)();
  return total.cpu();
}

std::vector<std::string> Processes::gather(const std::string& bytes) const {
  if (!launched()) return {bytes};
  // Each fills its own stretch of a buffer of zeros.
  Tensor sizes = at::zeros({count()}, at::kLong);
  sizes[rank()] = std::ssize(bytes);
  sizes = sum(sizes);
  Tensor all = at::zeros({sizes.sum().item<int64_t>()}, at::kByte);
  const auto offset = sizes.slice(0, 0, rank()).sum().item<int64_t>();
  std::ranges::copy(bytes, all.data_ptr<uint8_t>() + offset);
  all = sum(all);

  std::vector<std::string> pieces;
  const auto* next = all.const_data_ptr<uint8_t>();
  for (const int64_t size : at::IntArrayRef(sizes.const_data_ptr<int64_t>(), count())) {
    pieces.emplace_back(next, next + size);
    next += size;
  }
  return pieces;
}

std::function<void()> Processes::start_sum(const Tensor& values) const {
  return launched() ? state_->group->start_sum(values) : [] {};
}

}  // namespace stemloop::train
