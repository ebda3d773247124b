// libtorch's fp32 product is MKL's, which runs at under half of oneDNN's speed on AMD processors.
// Its own copy of oneDNN is reached through the dispatcher.
#include <ATen/core/dispatch/Dispatcher.h>

#include <utility>

#include "ops/ops.hpp"

namespace stemloop::ops {
namespace {

constexpr int64_t kTypicalRows = 512;  // A hint for oneDNN's choice of layout.

c10::OperatorHandle find_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

bool can_pack(const Tensor& weight) {
  if (!weight.is_cpu() || at::GradMode::is_enabled() || !at::hasMKLDNN()) return false;
  if (weight.scalar_type() == at::kFloat) return true;
  static const bool supports_bf16 = [] {
    std::vector<c10::IValue> stack;
    find_operator("mkldnn::_is_mkldnn_bf16_supported").callBoxed(stack);
    return stack.back().toBool();
  }();
  return supports_bf16;
}

Tensor pack(const Tensor& weight) {
  static const auto reorder = find_operator("mkldnn::_reorder_linear_weight");
  std::vector<c10::IValue> stack{weight, kTypicalRows};
  reorder.callBoxed(stack);
  return std::move(stack.back()).toTensor();
}

Tensor packed_product(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  static const auto linear = find_operator("mkldnn::_linear_pointwise");
  TORCH_CHECK(!x.requires_grad(), "a packed weight passes no gradient");
  const c10::IValue optional_bias = bias.defined() ? c10::IValue(bias) : c10::IValue();
  std::vector<c10::IValue> stack{
      x, weight, optional_bias, "none", c10::List<std::optional<at::Scalar>>(), ""};
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  linear.callBoxed(stack);
  return std::move(stack.back()).toTensor();
}

}  // namespace

Projection::Projection(Tensor weight, Tensor bias)
    : weight_(can_pack(weight) ? pack(weight) : std::move(weight)), bias_(std::move(bias)) {}

Tensor Projection::operator()(const Tensor& x) const {
  const Tensor input = x.to(weight_.scalar_type());
  return weight_.is_mkldnn() ? packed_product(input, weight_, bias_)
                             : at::linear(input, weight_, bias_);
}

}  // namespace stemloop::ops
