// Two ways to train in less memory. With either, one backward pass still reaches each parameter
// once. A block may use parameters only through nn's layers, and other tensors that need gradients
// only as its inputs.
#pragma once

#include <cstdint>
#include <functional>

#include "ops/given_gradient.hpp"

namespace stemloop::nn {

using ops::Tensors;

// While one lives, recomputes() on this thread answers as it was told.
class RecomputeMode {
 public:
  explicit RecomputeMode(bool enabled);
  RecomputeMode(const RecomputeMode&) = delete;
  RecomputeMode& operator=(const RecomputeMode&) = delete;
  ~RecomputeMode();

 private:
  bool earlier_;
};

// Whether blocks should go through recomputed() now.
bool recomputes();

// block(inputs), keeping only the inputs: the backward pass runs the block again. It must own all
// that it reads and repeat its random draws. It may overwrite what it is given.
Tensors recomputed(const Tensors& inputs, std::function<Tensors(Tensors)> block);

// The sum of term(inputs, i) for i below `count`. Each scalar term is differentiated at once, so
// only one term's activations exist at a time, and nothing is computed twice.
Tensor summed_in_turn(const Tensors& inputs, int64_t count,
                      const std::function<Tensor(const Tensors&, int64_t)>& term);

// Layers call this on each tensor that they read. It may be undefined.
void note_weight(const Tensor& weight);

}  // namespace stemloop::nn
