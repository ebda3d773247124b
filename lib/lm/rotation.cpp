#include "lm/rotation.hpp"

#include "ops/rotary.hpp"

namespace stemloop::lm {
namespace {

constexpr double kRotaryBase = 10000;

}  // namespace

Rotation::Rotation(const Tensor& positions, int64_t head_size) {
  const Tensor channels = at::arange(0, head_size, 2, positions.options().dtype(at::kFloat));
  const Tensor frequencies = at::pow(kRotaryBase, channels / head_size).reciprocal();
  const Tensor angles = positions.view({-1, 1, 1, 1}) * frequencies;
  const Tensor sin = angles.sin();
  cos_ = angles.cos();
  signed_sin_ = at::cat({-sin, sin}, 2);
}

Tensor Rotation::operator()(const Tensor& x) const { return ops::rotary(x, cos_, signed_sin_); }

}  // namespace stemloop::lm
