#pragma once

#include <vector>

#include "nn/parameters.hpp"
#include "ops/ops.hpp"

namespace stemloop::nn {

// "weight" and an optional "bias". The output has the runtime's dtype.
class Linear {
 public:
  explicit Linear(const Scope& scope);
  // Several layers on one input as a single product, their outputs side by side.
  explicit Linear(const std::vector<Scope>& stacked);

  Tensor operator()(const Tensor& x) const;
  [[nodiscard]] int64_t outputs() const { return outputs_; }

 private:
  ops::Projection projection_;
  int64_t outputs_ = 0;
};

// Optional "weight" and "bias". The output has the runtime's dtype, ready for a Linear.
class LayerNorm {
 public:
  explicit LayerNorm(const Scope& scope, double epsilon = 1e-5);
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor weight_, bias_;
  at::ScalarType dtype_;
  double epsilon_;
};

}  // namespace stemloop::nn
