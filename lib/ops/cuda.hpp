// The CUDA kernels on tensors, with gradients. Defined only in builds with STEMLOOP_CUDA.
#pragma once

#include "ops/kernel_set.hpp"

namespace stemloop::ops::cuda {

#ifdef STEMLOOP_CUDA
constexpr bool kBuilt = true;
#else
constexpr bool kBuilt = false;
#endif

const KernelSet& kernel_set();

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon);
Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops::cuda
