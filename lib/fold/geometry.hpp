// Rigid-body arithmetic on [batch, samples, atoms, 3].
#pragma once

#include "ops/runtime.hpp"

namespace stemloop::fold {

// The weighted mean, [batch, samples, 1, 3]. Weights are [batch, atoms].
Tensor centroid(const Tensor& x, const Tensor& weights);

// R x for rotations of [batch, samples, 3, 3].
Tensor rotate(const Tensor& x, const Tensor& rotations);

// AF3 Algorithm 28: `moving` superposed on `target`, without gradients.
Tensor superpose(const Tensor& moving, const Tensor& target, const Tensor& weights);

// [..., m, 3] and [..., n, 3] to [..., m, n], by differences: at::cdist's product form is inexact.
Tensor distances(const Tensor& from, const Tensor& to);

}  // namespace stemloop::fold
