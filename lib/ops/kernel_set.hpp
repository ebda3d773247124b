// The operations of ops.hpp without gradients, on one kind of device. Inputs are fp32 or bf16, of
// up to four axes, with any strides. This class runs the ATen definitions; kernels override it.
#pragma once

#include "ops/ops.hpp"

namespace stemloop::ops {

class KernelSet {
 public:
  virtual ~KernelSet() = default;

  // Scale and shift may be undefined, and broadcast against x.
  [[nodiscard]] virtual Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                                          at::ScalarType out, double epsilon) const;
  [[nodiscard]] virtual Tensor rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                                        double epsilon) const;
  [[nodiscard]] virtual Tensor swiglu(const Tensor& ab) const;
  // `out` is contiguous, or some rows of an empty_factor().
  virtual void gate(const Tensor& out, const Tensor& x, const Tensor& logits) const;
  virtual void accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const;
  [[nodiscard]] virtual Tensor rectified_mean(const Tensor& x, const Runs& runs) const;
  [[nodiscard]] virtual Tensor attention(const AttentionInputs& inputs) const;
  [[nodiscard]] virtual Tensor window_attention(const AttentionInputs& inputs) const;
  // [batch, rows, n, c], with the strides that suit triangle_product(). The last axis may be split.
  [[nodiscard]] virtual Tensor empty_factor(at::IntArrayRef shape,
                                            const at::TensorOptions& options) const;
  [[nodiscard]] virtual Tensor triangle_product(const Tensor& left, const Tensor& right) const;
};

}  // namespace stemloop::ops
