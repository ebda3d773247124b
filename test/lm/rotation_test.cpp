#include "lm/rotation.hpp"

#include <gtest/gtest.h>

namespace stemloop::lm {
namespace {

// Each pair of channels as a complex number, in double precision.
Tensor turned(const Tensor& x, const Tensor& positions, int64_t half) {
  const Tensor pairs = x.to(at::kDouble).unflatten(1, {-1, 2, half});
  const Tensor angles =
      positions.view({-1, 1, 1}) * at::pow(1e4, -at::arange(half, at::kDouble) / half);
  const Tensor z = at::complex(pairs.select(2, 0), pairs.select(2, 1)) *
                   at::polar(at::ones_like(angles), angles);
  return at::stack({at::real(z), at::imag(z)}, 2).flatten(1);
}

TEST(Rotation, TurnsSomeColumnsAndLeavesTheirNeighbours) {
  at::manual_seed(1);
  const Tensor positions = at::arange(70) % 23;
  for (const int64_t half : {1, 4, 12, 35}) {
    for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
      for (const bool gradients : {false, true}) {
        SCOPED_TRACE(testing::Message() << half << ' ' << dtype << ' ' << gradients);
        const at::AutoGradMode mode(gradients);
        const Tensor original = at::rand({70, 8 * half}, dtype);
        const Tensor x = original.clone();
        const Tensor actual = Rotation(positions, 2 * half)(x.slice(1, 0, 6 * half));
        const Tensor expected = turned(original.slice(1, 0, 6 * half), positions, half);
        // Results are below 2: one rounding to bf16, or fp32's rounding of angles up to 22.
        EXPECT_LE((actual - expected).abs().max().item<double>(),
                  dtype == at::kFloat ? 1e-5 : 0x1.1p-8);
        EXPECT_TRUE(x.slice(1, 6 * half).equal(original.slice(1, 6 * half)));
      }
    }
  }
}

}  // namespace
}  // namespace stemloop::lm
