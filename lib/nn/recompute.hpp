// Trades time for memory in training: a block keeps only its input, and runs again in the backward
// pass.
#pragma once

#include <functional>

#include "ops/runtime.hpp"

namespace stemloop::nn {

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

// Whether a block given this input should go through recomputed().
bool recomputes(const Tensor& input);

// `output`, which was computed from `input` without gradients, with the gradients of block(input).
// The block must own all that it reads, and repeat its random draws.
Tensor recomputed(const Tensor& output, const Tensor& input,
                  std::function<Tensor(const Tensor&)> block);

}  // namespace stemloop::nn
