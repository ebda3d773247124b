#pragma once

#include <functional>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::ops {

using Tensors = std::vector<Tensor>;

// From the gradients of the outputs to those of the sources. Any of either may be undefined.
using GradientRule = std::function<Tensors(const Tensors&)>;

// `outputs`, as one node of the graph. The rule runs at most once, and then lets go of what it
// holds. Sources may be undefined.
Tensors with_gradient(const Tensors& outputs, const Tensors& sources, GradientRule rule);

// The same for one output, whose gradient is then always defined.
Tensor with_gradient(const Tensor& output, const Tensors& sources,
                     std::function<Tensors(const Tensor&)> rule);

inline bool needs_gradient(const Tensor& x) { return x.defined() && x.requires_grad(); }

}  // namespace stemloop::ops
