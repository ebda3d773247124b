#include "kernels/cpu.hpp"

namespace stemloop::kernels {

extern const CpuKernels portable_kernels;
#ifdef __x86_64__
extern const CpuKernels avx2_kernels;
extern const CpuKernels avx512_kernels;
#endif

const std::vector<const CpuKernels*>& supported_kernels() {
  static const auto supported = [] {
    std::vector<const CpuKernels*> sets;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") != 0 && __builtin_cpu_supports("avx512dq") != 0 &&
        __builtin_cpu_supports("avx512vl") != 0) {
      sets.push_back(&avx512_kernels);
    }
    if (__builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("fma") != 0) {
      sets.push_back(&avx2_kernels);
    }
#endif
    sets.push_back(&portable_kernels);
    return sets;
  }();
  return supported;
}

}  // namespace stemloop::kernels
