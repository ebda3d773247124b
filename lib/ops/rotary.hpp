#pragma once

#include "ops/runtime.hpp"

namespace stemloop::ops {

// Turns channel i of each head of x, [tokens, heads * d], with channel i + d / 2. The angles'
// cosines are [tokens, 1, 1, d / 2], and their sines [tokens, 1, 2, d / 2], negated and then plain.
// Without gradients x may be overwritten.
Tensor rotary(const Tensor& x, const Tensor& cos, const Tensor& signed_sin);

}  // namespace stemloop::ops
