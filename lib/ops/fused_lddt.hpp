#pragma once

#include <functional>

#include "kernels/cpu.hpp"
#include "ops/runtime.hpp"

namespace stemloop::ops {

// smooth_lddt() through a kernel that computes the value and the gradient together.
Tensor fused_smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius,
                         const std::function<void(const kernels::LddtProblem&)>& kernel);

}  // namespace stemloop::ops
