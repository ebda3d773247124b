#pragma once

#include "ops/runtime.hpp"

namespace stemloop::lm {

// Rotary positions: channel i of each head turns with channel i + head size / 2.
class Rotation {
 public:
  Rotation(const Tensor& positions, int64_t head_size);

  // x is [tokens, any number of heads * head size]. Without gradients it may be overwritten.
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_, signed_sin_;  // [tokens, 1, 1 and 2, head size / 2]
};

}  // namespace stemloop::lm
