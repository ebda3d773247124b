#include "train/group.hpp"

#include <c10/util/Logging.h>

#include <cstdlib>
#include <optional>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "core/error.hpp"
#include "core/log.hpp"
#include "train/lifeline.hpp"

namespace stemloop::train {
namespace {

using Store = c10::intrusive_ptr<c10d::Store>;
using Backend = c10::intrusive_ptr<c10d::Backend>;

// The lifeline finds dead processes, so a collective may wait as long as a live one needs.
constexpr std::chrono::hours kCollectiveTimeout(24 * 7);

// libtorch logs a backtrace for each connection that fails, beside the exception that we report.
class QuietTorch {
 public:
  QuietTorch() {
    constexpr int kFatalOnly = 3;
    if (std::getenv("TORCH_CPP_LOG_LEVEL") == nullptr) FLAGS_caffe2_log_level = kFatalOnly;
  }
  QuietTorch(const QuietTorch&) = delete;
  QuietTorch& operator=(const QuietTorch&) = delete;
  ~QuietTorch() { FLAGS_caffe2_log_level = earlier_; }

 private:
  int earlier_ = FLAGS_caffe2_log_level;
};

Store open_store(const Launch& launch, Deadline deadline) {
  c10d::TCPStoreOptions options;
  options.port = launch.port;
  options.waitWorkers = false;
  options.timeout = std::chrono::seconds(launch.join_seconds);
  options.isServer = launch.rank == 0 && !launch.launcher_serves_store;
  if (options.isServer) {
    // Left to itself the store would listen on every interface.
    const Socket listener = listen_on(launch.port, launch.one_host());
    options.port = port_of(listener);
    options.masterListenFd = listener->number();
    listener->release();
  }
  // The store's own retries back off, and run well past their time limit.
  while (!connect_to(launch.store_host, options.port)) {
    if (std::chrono::steady_clock::now() > deadline) throw Error(leader_is_absent(launch));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  const Store store = c10::make_intrusive<c10d::TCPStore>(launch.store_host, options);
  store->setTimeout(kCollectiveTimeout);
  return c10::make_intrusive<c10d::PrefixStore>("stemloop", store);
}

Backend open_gloo([[maybe_unused]] const Store& store, [[maybe_unused]] const Launch& launch) {
#ifdef USE_C10D_GLOO
  using Gloo = c10d::ProcessGroupGloo;
  const auto options = Gloo::Options::create(kCollectiveTimeout);
  if (const char* name = std::getenv("GLOO_SOCKET_IFNAME"); name != nullptr && !launch.one_host()) {
    options->devices = {Gloo::createDeviceForInterface(name)};
  } else {
    options->devices = {launch.one_host() ? Gloo::createDeviceForHostname(kLoopback)
                                          : Gloo::createDefaultDevice()};
  }
  return c10::make_intrusive<Gloo>(store, launch.rank, launch.count, options);
#else
  return {};
#endif
}

Backend open_nccl([[maybe_unused]] const Store& store, [[maybe_unused]] const Launch& launch) {
#ifdef USE_C10D_NCCL
  if (launch.one_host()) setenv("NCCL_SOCKET_IFNAME", "=lo", /*overwrite=*/1);
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = kCollectiveTimeout;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, launch.rank, launch.count, options);
#else
  return {};
#endif
}

}  // namespace

struct Group::State {
  Launch launch;
  Store store;
  Backend backend;
  std::optional<Lifeline> lifeline;  // Last, so that no connection closes until all are done.

  template <typename Action>
  auto explaining_failure(const Action& action) const {
    try {
      return action();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      const std::string death = lifeline ? lifeline->explain_failure() : "";
      if (!death.empty()) throw Error(death);
      // NCCL gives the cause on its last line.
      const auto* nccl = dynamic_cast<const c10::DistBackendError*>(&error);
      throw Error("cannot communicate with the other processes: ",
                  nccl != nullptr ? nccl->what_without_backtrace() : describe(error));
    }
  }
};

Group::Group(const Launch& launch) : state_(std::make_unique<State>(launch)) {
  const QuietTorch quiet;
  const Deadline deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(launch.join_seconds);
  state_->explaining_failure([&] {
    const Store store = open_store(launch, deadline);
    const std::string key = "invitation";
    state_->lifeline.emplace(
        launch, [&](const std::string& text) { store->set(key, text); },
        [&] { return store->check({key}) ? store->get_to_str(key) : ""; }, deadline);
    state_->store = c10::make_intrusive<c10d::PrefixStore>(state_->lifeline->attempt(), store);
  });
}

Group::~Group() {
  try {
    if (state_->backend) state_->backend->shutdown();
  } catch (const std::exception& error) {
    log::warn("the process group did not close: ", describe(error));
  }
}

void Group::connect(const ops::Runtime& runtime) {
  State& state = *state_;
  const Launch& launch = state.launch;
  const bool gpu = runtime.device.is_cuda();
  state.explaining_failure([&] {
    const QuietTorch quiet;
    const std::string mine = cat(gpu ? "a GPU" : "the CPU", " in ", runtime.precision());
    if (launch.rank == 0) state.store->set("runtime", mine);
    if (const std::string leaders = state.store->get_to_str("runtime"); leaders != mine) {
      throw UsageError("process ", launch.rank, " would use ", mine, " and process 0 ", leaders,
                       "; give all the same --device and --precision");
    }
    state.backend = gpu ? open_nccl(state.store, launch) : open_gloo(state.store, launch);
  });
  if (!state.backend && launch.count > 1) {
    throw Error("this build cannot train in several processes on ", gpu ? "GPUs" : "CPUs",
                "; install ", gpu ? "NCCL" : "Gloo", "'s headers and build again");
  }
}

std::function<void()> Group::start_sum(const Tensor& values) const {
  const State& state = *state_;
  if (!state.backend) return [] {};  // A process on its own, in a build without the headers.
  std::vector<Tensor> tensors{values};
  const auto work = state.explaining_failure([&] { return state.backend->allreduce(tensors); });
  return [&state, work] { state.explaining_failure([&] { work->wait(); }); };
}

}  // namespace stemloop::train
