// A GPU's threads, barriers and warp instructions on the CPU, after the PTX manual. It tests a
// kernel's logic, not the compiler or the hardware.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace stemloop::emulator {

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
  unsigned x, y;
};

struct Grid {
  dim3 blocks, threads;
  size_t shared_bytes = 0;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

// To expose a missing barrier, each warp runs as far as it can before the next starts, shared
// memory begins as NaN, and a copy's target holds NaN until its thread waits for it. Throws
// std::logic_error for a launch, address or divergence that a GPU does not allow.
void run(const Grid& grid, const std::function<void()>& thread);

void* shared_bytes();
void wait_for_block();
float shuffle_xor(float value, int mask);

// As in lib/kernels/hardware.cuh.
uint32_t pack(float low, float high);
void start_copy(void* to, const void* from, int bytes);
void finish_copies();
void load_matrices(uint32_t (&m)[4], const void* row);
void load_transposed_matrices(uint32_t (&m)[4], const void* row);
void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1);

}  // namespace stemloop::emulator
