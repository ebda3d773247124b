#include "ops/probation.hpp"

#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/log.hpp"

namespace stemloop::ops {
namespace {

// As fractions of the expected values' length and of the largest of them. Rounding to bf16 alone
// reaches 4e-3, and an fp32 score beside a mask of -1e4 has an error of 1e-3.
struct Tolerance {
  double overall, worst;
};
constexpr Tolerance kFp32{2e-4, 2e-3}, kBf16{1e-2, 2e-2};

constexpr int64_t kAlignment = 16, kChunk = 8;

void mix(uint64_t& hash, uint64_t value) {
  hash = (std::rotl(hash, 23) ^ value) * 0x9E3779B97F4A7C15;
}

bool is_finite(const Tensor& x) { return at::isfinite(x).all().item<bool>(); }

std::vector<Tensor> value_and_gradients(const Differentiable& function, std::vector<Tensor> inputs,
                                        bool widens) {
  std::vector<Tensor> leaves;
  for (Tensor& input : inputs) {
    if (!input.defined()) continue;
    input = input.detach().to(widens ? at::kFloat : input.scalar_type()).requires_grad_();
    leaves.push_back(input);
  }
  const Tensor value = function(inputs);
  // Uneven, and exact in either type.
  const Tensor weights = at::arange(value.numel(), value.options().dtype(at::kFloat)).sin() + 0.5;
  std::vector<Tensor> result = torch::autograd::grad(
      {value}, leaves, {weights.to(at::kBFloat16).to(value.scalar_type()).view(value.sizes())});
  result.push_back(value.detach());
  return result;
}

}  // namespace

bool matches(const Tensor& actual, const Tensor& expected) {
  if (actual.sizes() != expected.sizes()) return false;
  const Tolerance tolerance = actual.scalar_type() == at::kBFloat16 ? kBf16 : kFp32;
  const Tensor size = expected.to(at::kDouble).abs();
  const Tensor error = (actual.to(at::kDouble) - expected).abs();
  return ((error.norm() <= tolerance.overall * size.norm()) &
          (error.max() <= tolerance.worst * size.max()))
      .item<bool>();
}

Variant variant_of(std::initializer_list<int64_t> settings, std::initializer_list<Tensor> tensors) {
  uint64_t hash = 1;
  for (const int64_t setting : settings) mix(hash, setting);
  for (const Tensor& x : tensors) {
    mix(hash, x.defined() ? 1 + x.dim() : 0);
    if (!x.defined()) continue;
    mix(hash, static_cast<uint64_t>(x.scalar_type()));
    mix(hash, x.device().index());
    mix(hash, reinterpret_cast<uintptr_t>(x.const_data_ptr()) % kAlignment);
    for (int64_t axis = 0; axis < x.dim(); ++axis) {
      const int64_t size = x.size(axis);
      const int64_t stride = x.stride(axis);
      mix(hash, 2 * std::bit_width<uint64_t>(size) + (size % kChunk == 0));
      mix(hash, stride <= 1 ? stride : 2 + (stride % kChunk == 0));
    }
  }
  return Variant{hash};
}

Trial trial_with_gradients(const Differentiable& kernel, const Differentiable& definition,
                           const std::vector<Tensor>& inputs) {
  const at::AutoGradMode gradients(true);
  return {inputs.front().detach(), value_and_gradients(kernel, inputs, false),
          value_and_gradients(definition, inputs, true)};
}

Probation::Probation(std::function<bool()> must_not_wait)
    : must_not_wait_(std::move(must_not_wait)) {}

bool Probation::allows(std::string_view operation, Variant variant,
                       const std::function<Trial()>& trial) {
  auto key = static_cast<uint64_t>(variant);
  mix(key, std::hash<std::string_view>()(operation));
  {
    const std::scoped_lock lock(mutex_);
    if (barred_.contains(operation)) return false;
    if (passed_.contains(key)) return true;
  }
  if (must_not_wait_()) return false;

  Trial result;
  try {
    result = trial();
  } catch (const std::runtime_error& error) {
    return bar(operation, cat("failed (", error.what(), ")"));
  }
  // Without a verdict this call gets the definition, and the next another trial.
  if (result.input.numel() == 0 || (result.input.min() == result.input.max()).item<bool>()) {
    return false;
  }
  if (!std::ranges::equal(result.actual, result.expected, matches)) {
    return std::ranges::all_of(result.expected, is_finite) &&
           bar(operation, "disagrees with its definition");
  }
  const std::scoped_lock lock(mutex_);
  passed_.insert(key);
  return true;
}

bool Probation::bar(std::string_view operation, std::string_view reason) {
  const std::scoped_lock lock(mutex_);
  if (barred_.insert(operation).second) {
    log::warn("the ", operation, " kernel ", reason,
              ", so libtorch's slower code replaces it; please report this");
  }
  return false;
}

}  // namespace stemloop::ops
