// Rigid-body arithmetic on [batch, samples, atoms, 3].
#pragma once

#include "ops/reference.hpp"

namespace stemloop::fold {

// The weighted mean, [batch, samples, 1, 3]. Weights are [batch, atoms].
Tensor centroid(const Tensor& x, const Tensor& weights);

// R x for rotations of [batch, samples, 3, 3].
Tensor rotate(const Tensor& x, const Tensor& rotations);

// AF3 Algorithm 28: `moving` superposed on `target`, without gradients.
Tensor superpose(const Tensor& moving, const Tensor& target, const Tensor& weights);

using ops::reference::distances;

}  // namespace stemloop::fold
