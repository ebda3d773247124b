#include "ops/kernel_set.hpp"

#include "ops/reference.hpp"

namespace stemloop::ops {

Tensor KernelSet::layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                             at::ScalarType out, double epsilon) const {
  return reference::layer_norm(x, scale, shift, epsilon).to(out);
}

Tensor KernelSet::rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                           double epsilon) const {
  return reference::rms_norm(x, scale, epsilon).to(out);
}

Tensor KernelSet::swiglu(const Tensor& ab) const { return reference::swiglu(ab); }

void KernelSet::gate(const Tensor& out, const Tensor& x, const Tensor& logits) const {
  out.copy_(reference::gate(x, logits));
}

void KernelSet::accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const {
  stream.copy_(reference::accumulate(stream, update, scale));
}

Tensor KernelSet::rectified_mean(const Tensor& x, const Runs& runs) const {
  return reference::rectified_mean(x, runs);
}

Tensor KernelSet::attention(const AttentionInputs& inputs) const {
  return reference::attention(inputs);
}

Tensor KernelSet::window_attention(const AttentionInputs& inputs) const {
  return reference::window_attention(inputs);
}

Tensor KernelSet::empty_factor(at::IntArrayRef shape, const at::TensorOptions& options) const {
  return at::empty(shape, options);
}

Tensor KernelSet::triangle_product(const Tensor& left, const Tensor& right) const {
  return reference::triangle_product(left, right);
}

}  // namespace stemloop::ops
