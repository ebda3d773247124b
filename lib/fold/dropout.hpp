#pragma once

#include "core/random.hpp"
#include "ops/runtime.hpp"

namespace stemloop::fold {

// Training's dropout. The default drops nothing.
class Dropout {
 public:
  Dropout() = default;
  Dropout(double pair_rate, double msa_rate, Random random, at::Device device);

  // A factor for an update of [batch, rows, columns, c], shared by its rows; undefined for none.
  [[nodiscard]] Tensor pair_factor(const Tensor& stream) const {
    return factor(stream, pair_rate_);
  }
  [[nodiscard]] Tensor msa_factor(const Tensor& stream) const { return factor(stream, msa_rate_); }

  // A copy that will draw the same factors as this one draws next.
  [[nodiscard]] Dropout snapshot() const;

 private:
  [[nodiscard]] Tensor factor(const Tensor& stream, double rate) const;

  double pair_rate_ = 0, msa_rate_ = 0;
  at::Generator generator_;
};

}  // namespace stemloop::fold
