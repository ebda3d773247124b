// Stands in for lib/kernels/hardware.cuh, so that the kernels compile as C++ and run on the CPU.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "emulator/machine.hpp"

#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __launch_bounds__(...)

namespace stemloop::kernels::cuda {

using namespace emulator;

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct float3 {
  float x, y, z;
};

inline int min(int a, int b) { return a < b ? a : b; }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline float __expf(float x) { return std::exp(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __uint_as_float(uint32_t word) { return std::bit_cast<float>(word); }
inline uint32_t __float_as_uint(float x) { return std::bit_cast<uint32_t>(x); }
inline void __syncthreads() { wait_for_block(); }
inline float __shfl_xor_sync(unsigned, float x, int mask) { return shuffle_xor(x, mask); }
inline float power_of_two(float x) { return std::exp2(x); }

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, void*, const Arguments&... arguments) {
  run(grid, [&] { kernel(arguments...); });
}

template <typename T>
T* shared_memory() {
  return static_cast<T*>(shared_bytes());
}

}  // namespace stemloop::kernels::cuda
