// CUDA kernels on raw pointers, launched on the current device's default stream. They exist only
// in builds with STEMLOOP_CUDA. A failed launch throws.
#pragma once

#include "kernels/cpu.hpp"

namespace stemloop::kernels::cuda {

bool supports_device(int index);  // Ampere or later, which also brings bf16.

void smooth_lddt(const LddtProblem& problem);

// LayerNorm with a few threads for each row. libtorch gives every row a whole thread block, most of
// which idles on the 8 to 128 channels of pair and atom activations.
constexpr int64_t kWidestNorm = 256;
constexpr int64_t kNormBlocks = 1024;

struct NormProblem {
  int64_t rows = 0, width = 0;
  float epsilon = 0;
  View x, y;                      // Contiguous. The backward pass reads y's gradient from `y`.
  const float* weight = nullptr;  // Either may be null.
  const float* bias = nullptr;
};

void layer_norm(const NormProblem& problem);

// `partial_sums` is [kNormBlocks, 2, width]: summed over blocks, the weight's and bias's gradients.
void layer_norm_backward(const NormProblem& problem, const View& x_gradient, float* partial_sums);

}  // namespace stemloop::kernels::cuda
