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
  [[nodiscard]] Tensor triangle_product(const Tensor& left, const Tensor& right) const override;
  void smooth_lddt(const kernels::LddtProblem& problem) const;

 private:
  [[nodiscard]] Tensor attend(const AttentionInputs& inputs, int64_t queries, int64_t keys) const;

  const kernels::CpuKernels& kernels_;
};

}  // namespace stemloop::ops
