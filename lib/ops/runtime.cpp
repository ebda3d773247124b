#include "ops/runtime.hpp"

#include <ATen/Parallel.h>
#include <malloc.h>

#include <charconv>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "kernels/cuda.hpp"
#include "ops/cuda.hpp"

namespace stemloop::ops {
namespace {

constexpr int kHeapBytes = 1 << 30, kOldHeapBytes = 32 << 20;

int gpu_count() { return at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0; }

at::Device choose_device(const std::string& name) {
  if (name == "cpu" || (name == "auto" && gpu_count() == 0)) return at::kCPU;
  int index = 0;
  if (name != "auto" && name != "cuda") {
    const std::string prefix = "cuda:";
    const char* end = name.data() + name.size();
    if (!name.starts_with(prefix) || name == prefix ||
        std::from_chars(name.data() + prefix.size(), end, index).ptr != end || index < 0) {
      throw UsageError("--device is '", name, "'; expected auto, cpu, cuda or cuda:N");
    }
  }
  if (index >= gpu_count()) {
    throw Error("--device ", name, ": found ", gpu_count(),
                " usable GPUs; check the driver, build with `make CUDA=1`, or use --device cpu");
  }
  if constexpr (cuda::kBuilt) {
    if (!kernels::cuda::supports_device(index)) {
      const std::string reason = cat("GPU ", index, " is older than compute capability 8.0");
      if (name != "auto") throw Error(reason, "; use a newer one, or --device cpu");
      log::warn(reason, ", so the CPU is used");
      return at::kCPU;
    }
  }
  return {at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

// Emulated bf16 is far slower than fp32, so "auto" needs the instructions.
bool has_native_bf16(at::Device device) {
  if (device.is_cuda()) return true;  // Older GPUs are not used.
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") != 0;
#else
  return false;
#endif
}

}  // namespace

std::string Runtime::precision() const { return dtype == at::kBFloat16 ? "bf16" : "fp32"; }

std::string Runtime::describe() const {
  if (device.is_cuda()) return cat(device.str(), ", ", precision());
  const int threads = at::get_num_threads();
  return cat("cpu, ", precision(), ", ", threads, threads == 1 ? " thread" : " threads");
}

Runtime start_runtime(const ComputeOptions& options) {
  at::set_num_threads(options.threads > 0 ? options.threads : available_cpus());
  // Left alone, malloc returns each large tensor to the kernel and faults its pages in again.
  // Before 2.35, glibc accepts only the lower threshold.
  if (mallopt(M_MMAP_THRESHOLD, kHeapBytes) == 0) mallopt(M_MMAP_THRESHOLD, kOldHeapBytes);
  mallopt(M_TRIM_THRESHOLD, kHeapBytes);
  // cuDNN's attention compiles a plan for every new shape.
  at::globalContext().setSDPUseCuDNN(false);

  const at::Device device = choose_device(options.device);
  const bool bf16 = options.precision == Precision::kBf16 ||
                    (options.precision == Precision::kAuto && has_native_bf16(device));
  return {device, bf16 ? at::kBFloat16 : at::kFloat};
}

}  // namespace stemloop::ops
