#include "ops/rotary.hpp"

#include <ATen/Parallel.h>

namespace stemloop::ops {
namespace {

constexpr int64_t kTokensPerThread = 32;

template <typename Value>
void turn_head(Value* __restrict low, Value* __restrict high, const float* __restrict cos,
               const float* __restrict sin, int64_t half) {
  for (int64_t i = 0; i < half; ++i) {
    const float x = low[i];
    const float y = high[i];
    low[i] = (x * cos[i]) - (y * sin[i]);
    high[i] = (y * cos[i]) + (x * sin[i]);
  }
}

// One pass. ATen takes three, in loops as short as half a head.
template <typename Value>
void turn_in_place(const Tensor& x, const Tensor& cosines, const Tensor& signed_sines) {
  auto* rows = x.data_ptr<Value>();
  const auto* cos = cosines.const_data_ptr<float>();
  const auto* sin = signed_sines.const_data_ptr<float>();
  const int64_t half = cosines.size(3);
  const int64_t width = x.size(1);
  const int64_t stride = x.stride(0);
  at::parallel_for(0, x.size(0), kTokensPerThread, [=](int64_t begin, int64_t end) {
    for (int64_t token = begin; token < end; ++token) {
      Value* row = rows + (token * stride);
      for (Value* head = row; head < row + width; head += 2 * half) {
        turn_head(head, head + half, cos + (token * half), sin + (((2 * token) + 1) * half), half);
      }
    }
  });
}

}  // namespace

Tensor rotary(const Tensor& x, const Tensor& cos, const Tensor& signed_sin) {
  if (x.is_cpu() && x.stride(1) == 1 && !at::GradMode::is_enabled()) {
    (x.scalar_type() == at::kFloat ? turn_in_place<float>
                                   : turn_in_place<at::BFloat16>)(x, cos, signed_sin);
    return x;
  }
  const Tensor pairs = x.unflatten(1, {-1, 2, cos.size(3)});
  return at::addcmul(pairs * cos, pairs.flip(2), signed_sin).to(x.scalar_type()).flatten(1);
}

}  // namespace stemloop::ops
