#pragma once

#include "core/random.hpp"
#include "ops/runtime.hpp"

namespace stemloop::fold {

// Training's dropout. The default drops nothing. A copy draws what the original draws next.
class Dropout {
 public:
  Dropout() = default;
  Dropout(double pair_rate, double msa_rate, Random random);

  // A factor for an update of [batch, rows, columns, c], shared by its rows; undefined for none.
  [[nodiscard]] Tensor pair_factor(const Tensor& stream) const {
    return factor(stream, pair_rate_);
  }
  [[nodiscard]] Tensor msa_factor(const Tensor& stream) const { return factor(stream, msa_rate_); }

  // A new stream, for one block.
  [[nodiscard]] Dropout fork() const { return {pair_rate_, msa_rate_, Random(random_.bits())}; }

 private:
  [[nodiscard]] Tensor factor(const Tensor& stream, double rate) const;

  double pair_rate_ = 0, msa_rate_ = 0;
  mutable Random random_{0};
};

}  // namespace stemloop::fold
