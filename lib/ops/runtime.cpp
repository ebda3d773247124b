#include "ops/runtime.hpp"

#include <ATen/Parallel.h>
#include <malloc.h>

#include <charconv>

#include "core/error.hpp"
#include "core/parallel.hpp"

namespace stemloop::ops {
namespace {

constexpr int kHeapBytes = 1 << 30;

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
  return {at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

// Emulated bf16 is far slower than fp32, so "auto" needs the instructions.
bool has_native_bf16(at::Device device) {
  if (device.is_cuda()) return true;  // The build targets Ampere and later.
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
  mallopt(M_MMAP_THRESHOLD, kHeapBytes);
  mallopt(M_TRIM_THRESHOLD, kHeapBytes);
  // cuDNN's attention compiles a plan for every new shape.
  at::globalContext().setSDPUseCuDNN(false);

  const at::Device device = choose_device(options.device);
  const bool bf16 = options.precision == Precision::kBf16 ||
                    (options.precision == Precision::kAuto && has_native_bf16(device));
  return {device, bf16 ? at::kBFloat16 : at::kFloat};
}

}  // namespace stemloop::ops
