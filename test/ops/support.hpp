#pragma once

#include <gtest/gtest.h>

#include "ops/runtime.hpp"

namespace stemloop::test {

inline Tensor wide(const Tensor& x) {
  return x.defined() ? x.detach().to(at::kCPU, at::kDouble) : x;
}

// As a fraction of the largest expected value. An fp32 result may differ from the fp64 answer by
// the rounding of a sum of a few hundred terms; a bf16 one also by its own last rounding, 2^-8.
inline testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected) {
  if (actual.sizes() != expected.sizes())
    return testing::AssertionFailure() << "shape " << actual.sizes();
  const double tolerance = actual.scalar_type() == at::kBFloat16 ? 4e-3 : 4e-6;
  const auto error =
      ((wide(actual) - wide(expected)).abs().max() / wide(expected).abs().max()).item<double>();
  if (error <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "relative error " << error << " exceeds " << tolerance;
}

// Two targets, one with unresolved atoms and both radii, predicted to within a few angstroms.
struct LddtCase {
  explicit LddtCase(int64_t atoms)
      : truth(12 * at::randn({2, atoms, 3})),
        x(truth.unsqueeze(1) + 2 * at::randn({2, 3, atoms, 3})),
        radius(at::stack({at::full({atoms}, 30.0), 15 * at::randint(3, {atoms}, at::kFloat)})) {}
  Tensor truth, x, radius;
};

}  // namespace stemloop::test
