// bf16 products on a CPU go to libtorch's own copy of oneDNN, which is reached through the
// dispatcher.
#include <ATen/core/dispatch/Dispatcher.h>

#include <utility>

#include "ops/cpu_training.hpp"

namespace stemloop::ops {
namespace {

constexpr int64_t kTypicalRows = 512;  // A hint for oneDNN's choice of layout.

c10::OperatorHandle find_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

bool onednn_has_bf16() {
  static const bool supported = [] {
    if (!at::hasMKLDNN()) return false;
    std::vector<c10::IValue> stack;
    find_operator("mkldnn::_is_mkldnn_bf16_supported").callBoxed(stack);
    return stack.back().toBool();
  }();
  return supported;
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

Projection::Projection(std::vector<Tensor> weights, const Tensor& bias, at::ScalarType dtype)
    : weights_(std::move(weights)), dtype_(dtype) {
  const bool on_cpu = weights_[0].is_cpu();
  // Where oneDNN has no bf16, the fp32 kernel gives the same sums from the rounded values.
  own_kernel_ = on_cpu && (dtype == at::kFloat || !onednn_has_bf16());
  const auto cast = [&](const Tensor& x) {
    return x.to(dtype).to(own_kernel_ ? at::kFloat : dtype);
  };
  if (bias.defined()) bias_ = cast(bias);
  for (Tensor& weight : weights_) weight = cast(weight);
  if (own_kernel_) return;
  const Tensor joined = weights_.size() == 1 ? weights_[0] : at::cat(weights_);
  weights_ = {on_cpu && !at::GradMode::is_enabled() ? pack(joined) : joined};
}

Tensor Projection::operator()(const Tensor& x) const {
  const Tensor input = x.to(dtype_);
  if (weights_[0].is_mkldnn()) return packed_product(input, weights_[0], bias_);
  if (!own_kernel_) return at::linear(input, weights_[0], bias_);
  const kernels::CpuKernels& best = *kernels::supported_kernels().front();
  const Tensor wide = input.to(at::kFloat);
  const Tensor out = at::GradMode::is_enabled() ? CpuTraining(best).linear(wide, weights_, bias_)
                                                : CpuOps(best).linear(wide, weights_, bias_);
  return out.to(dtype_);
}

}  // namespace stemloop::ops
