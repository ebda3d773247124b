#pragma once

#include "ops/kernel_set.hpp"
#include "ops/probation.hpp"

namespace stemloop::ops {

// `kernels` on probation. A trial runs the kernel on the call's own inputs, and the definition in
// fp32 on a sample of them whose size does not grow with the target's.
class CheckedKernels : public KernelSet {
 public:
  CheckedKernels(const KernelSet& kernels, Probation& probation)
      : kernels_(kernels), probation_(probation) {}

  Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift, at::ScalarType out,
                    double epsilon) const override;
  Tensor rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                  double epsilon) const override;
  Tensor swiglu(const Tensor& ab) const override;
  void gate(const Tensor& out, const Tensor& x, const Tensor& logits) const override;
  void accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const override;
  Tensor rectified_mean(const Tensor& x, const Runs& runs) const override;
  Tensor attention(const AttentionInputs& inputs) const override;
  Tensor window_attention(const AttentionInputs& inputs) const override;
  Tensor empty_factor(at::IntArrayRef shape, const at::TensorOptions& options) const override;
  Tensor triangle_product(const Tensor& left, const Tensor& right) const override;

 private:
  const KernelSet& kernels_;
  Probation& probation_;
};

}  // namespace stemloop::ops
