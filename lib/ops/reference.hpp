// The plain ATen definition of each operation in ops.hpp: the source of gradients, and the oracle
// for the kernels. Given fp64 inputs, they stay in fp64.
#pragma once

#include "ops/ops.hpp"

namespace stemloop::ops::reference {

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon);
Tensor rms_norm(const Tensor& x, const Tensor& weight, double epsilon);
Tensor swiglu(const Tensor& ab);
Tensor gate(const Tensor& x, const Tensor& logits);
Tensor accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale);
Tensor rectified_mean(const Tensor& x, const Runs& runs);
Tensor attention(const AttentionInputs& inputs);
Tensor window_attention(const AttentionInputs& inputs);
Tensor triangle_product(const Tensor& ab, Edges edges);
Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops::reference
