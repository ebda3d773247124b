// The CPU kernels with their gradients. Each keeps less for the backward pass than its ATen
// definition does, and attention keeps nothing cubic.
#pragma once

#include "ops/cpu.hpp"

namespace stemloop::ops {

class CpuTraining {
 public:
  explicit CpuTraining(const kernels::CpuKernels& kernels) : kernels_(kernels), ops_(kernels) {}

  [[nodiscard]] Tensor linear(const Tensor& x, const std::vector<Tensor>& weights,
                              const Tensor& bias) const;
  [[nodiscard]] Tensor swiglu(const Tensor& ab) const;
  [[nodiscard]] Tensor gate(const Tensor& x, const Tensor& logits) const;
  [[nodiscard]] Tensor gate_halves(const Tensor& both) const;
  [[nodiscard]] Tensor rectified_mean(const Tensor& x, const Runs& runs) const;
  [[nodiscard]] Tensor attention(const AttentionInputs& inputs, bool in_windows) const;
  [[nodiscard]] Tensor triangle_product(const Tensor& left, const Tensor& right) const;

 private:
  const kernels::CpuKernels& kernels_;
  CpuOps ops_;
};

}  // namespace stemloop::ops
