// The CPU kernels on tensors.
#pragma once

#include "kernels/cpu.hpp"
#include "ops/kernel_set.hpp"

namespace stemloop::ops {

class CpuOps : public KernelSet {
 public:
  explicit CpuOps(const kernels::CpuKernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                                  at::ScalarType out, double epsilon) const override;
  [[nodiscard]] Tensor rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                                double epsilon) const override;
  [[nodiscard]] Tensor swiglu(const Tensor& ab) const override;
  void gate(const Tensor& out, const Tensor& x, const Tensor& logits) const override;
  void accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const override;
  [[nodiscard]] Tensor rectified_mean(const Tensor& x, const Runs& runs) const override;
  [[nodiscard]] Tensor attention(const AttentionInputs& inputs) const override;
  [[nodiscard]] Tensor window_attention(const AttentionInputs& inputs) const override;
  [[nodiscard]] Tensor empty_factor(at::IntArrayRef shape,
                                    const at::TensorOptions& options) const override;
  [[nodiscard]] Tensor triangle_product(const Tensor& left, const Tensor& right) const override;
  void smooth_lddt(const kernels::LddtProblem& problem) const;

  // In fp32: x W^T + b for several W side by side, each read where it lies. Bias may be undefined.
  [[nodiscard]] Tensor linear(const Tensor& x, const std::vector<Tensor>& weights,
                              const Tensor& bias) const;
  // The same on matrices, any of which but `out` may be transposed. With `adds`, out grows by it.
  void multiply(const Tensor& out, const Tensor& left, const std::vector<Tensor>& rights,
                const Tensor& bias = {}, bool adds = false) const;

 private:
  [[nodiscard]] Tensor attend(AttentionInputs inputs, bool in_windows) const;

  const kernels::CpuKernels& kernels_;
};

Tensor as_matrix(const Tensor& x);  // [rows, last axis]; a view if it can be.

}  // namespace stemloop::ops
