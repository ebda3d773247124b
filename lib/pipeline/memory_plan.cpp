#include "pipeline/memory_plan.hpp"

#include <ATen/DeviceAccelerator.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "io/table.hpp"
#include "pipeline/memory.hpp"

namespace stemloop::pipeline {
namespace {

constexpr double kGigabyte = 1e9;

int64_t free_bytes(at::Device device, int64_t host_room) {
  if (device.is_cpu()) return host_room;
  return static_cast<int64_t>(at::accelerator::getMemoryInfo(device.index()).first);
}

void require(const seq::Job& job, int64_t tokens, int64_t needed, int64_t room, const char* kind,
             const char* remedy) {
  if (needed <= room) return;
  const auto gigabytes = [](int64_t bytes) {
    return io::fixed(static_cast<double>(bytes) / kGigabyte, 2);
  };
  throw InputError(job.file, job.name, " (", tokens, " tokens) needs about ", gigabytes(needed),
                   " GB of ", kind, ", but ", gigabytes(room), " GB is available; ", remedy);
}

}  // namespace

MemoryPlanner::MemoryPlanner(weights::FoldArchitecture architecture, const ops::Runtime& runtime,
                             std::optional<double> limit_gb, int64_t mapped_bytes)
    : architecture_(std::move(architecture)),
      runtime_(runtime),
      host_room_(std::max<int64_t>(0, available_memory() - mapped_bytes)),
      device_room_(limit_gb ? static_cast<int64_t>(*limit_gb * kGigabyte)
                            : free_bytes(runtime.device, host_room_)) {}

MemoryPlan MemoryPlanner::plan(const seq::Job& job, const fold::TargetSize& size, int samples,
                               int64_t seeds) const {
  // Each sample waits to be ranked with two floats for each pair of tokens; then one JSON text.
  const int64_t results = (size.tokens * size.tokens * ((8 * seeds * samples) + 40)) +
                          (size.atoms * 64 * seeds * samples);
  const bool on_cpu = runtime_.device.is_cpu();
  const auto with = [&](int at_once) {
    return MemoryPlan{at_once, fold::working_bytes(architecture_, runtime_, size, at_once) +
                                   (on_cpu ? results : 0)};
  };
  MemoryPlan plan = with(samples);
  while (plan.device_bytes > device_room_ && plan.samples_at_once > 1) {
    plan = with((plan.samples_at_once + 1) / 2);
  }
  require(job, size.tokens, plan.device_bytes, device_room_, on_cpu ? "memory" : "GPU memory",
          "give the job more, or raise --max-memory to try anyway");
  if (!on_cpu) {
    require(job, size.tokens, results, host_room_, "memory",
            "give the job more, or lower --samples");
  }
  return plan;
}

}  // namespace stemloop::pipeline
