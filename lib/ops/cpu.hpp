// The CPU kernels on tensors. They pass no gradients. Inputs are fp32 or bf16, of up to four axes.
#pragma once

#include "kernels/cpu.hpp"
#include "ops/ops.hpp"

namespace stemloop::ops {

class CpuOps {
 public:
  explicit CpuOps(const kernels::CpuKernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                                  at::ScalarType out, double epsilon) const;
  [[nodiscard]] Tensor rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                                double epsilon) const;
  [[nodiscard]] Tensor swiglu(const Tensor& ab) const;
  [[nodiscard]] Tensor gate(const Tensor& x, const Tensor& logits) const;
  void accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const;
  [[nodiscard]] Tensor rectified_mean(const Tensor& x, const Runs& runs) const;
  [[nodiscard]] Tensor attention(const AttentionInputs& inputs, int64_t queries,
                                 int64_t keys) const;
  [[nodiscard]] Tensor triangle_product(const Tensor& ab, Edges edges) const;
  void smooth_lddt(const kernels::LddtProblem& problem) const;

 private:
  const kernels::CpuKernels& kernels_;
};

}  // namespace stemloop::ops
