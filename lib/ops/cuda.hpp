// The CUDA kernels, each checked on first use. They link only in builds with STEMLOOP_CUDA.
#pragma once

#include "ops/kernel_set.hpp"
#include "ops/replay.hpp"

namespace stemloop::ops::cuda {

#ifdef STEMLOOP_CUDA
constexpr bool kBuilt = true;
#else
constexpr bool kBuilt = false;
#endif

const KernelSet& kernel_set();
std::unique_ptr<Recorder> graph_recorder(at::Device device);

// With gradients.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon);
Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops::cuda
