// The CUDA kernels on tensors, unchecked: everything but their tests goes through ops/cuda.hpp.
#pragma once

#include <atomic>

#include "kernels/cuda.hpp"
#include "ops/kernel_set.hpp"

namespace stemloop::ops::cuda {

// The current stream of the current device.
kernels::cuda::Stream current_stream();
bool is_capturing();

class Kernels : public KernelSet {
 public:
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

  // How many calls had a shape that no kernel covers, and went to the definition.
  [[nodiscard]] int64_t uncovered_calls() const { return uncovered_calls_; }

 private:
  bool covers(bool condition, std::initializer_list<Tensor> tensors) const;
  [[nodiscard]] bool covers(const AttentionInputs& inputs) const;

  mutable std::atomic<int64_t> uncovered_calls_ = 0;
};

// With gradients. x is at most kWidestTrainingNorm wide.
Tensor training_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                     double epsilon);
Tensor training_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops::cuda
