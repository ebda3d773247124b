// How tensors reach the CPU kernels, and how the kernels' tasks reach threads.
#pragma once

#include <ATen/Parallel.h>

#include "kernels/cpu.hpp"
#include "ops/ops.hpp"

namespace stemloop::ops {

Tensor with_rows(const Tensor& x);  // With a contiguous last axis; x may be undefined.

kernels::Shape shape_of(const Tensor& x);

// Aligned on the last axis and broadcast to `shape`, as ATen does.
kernels::View view_of(const Tensor& x, const kernels::Shape& shape);

// `out` is where the result goes, or in the backward pass its gradient.
kernels::AttentionProblem attention_problem(const AttentionInputs& inputs, const Tensor& out,
                                            bool in_windows);

template <typename Problem, typename Kernel>
void run_rows(Kernel kernel, const Problem& problem) {
  constexpr int64_t kElementsPerThread = 8192;  // Below this, waking one costs more than it saves.
  const kernels::Shape& s = problem.shape;
  at::parallel_for(0, s.size0 * s.size1 * s.size2, 1 + kElementsPerThread / s.width,
                   [&](int64_t begin, int64_t end) { kernel(problem, begin, end); });
}

// The calling thread's own, aligned to 64 bytes. It is kept, so it stays in that thread's cache.
float* thread_scratch(int64_t floats);

template <typename Problem, typename Kernel>
void run_with_scratch(Kernel kernel, const Problem& problem, int64_t tasks, int64_t floats) {
  at::parallel_for(0, tasks, 1, [&](int64_t begin, int64_t end) {
    kernel(problem, begin, end, thread_scratch(floats));
  });
}

}  // namespace stemloop::ops
