// The plain ATen definition of each operation in ops.hpp: what runs where no kernel does, and the
// oracle for the kernels. Given fp64 inputs, they stay in fp64.
#pragma once

#include "ops/ops.hpp"

namespace stemloop::ops::reference {

// [..., m, 3] and [..., n, 3] to [..., m, n], by differences: at::cdist's product form is inexact.
Tensor distances(const Tensor& from, const Tensor& to);

// Scale and shift may be undefined, and broadcast against x.
Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift, double epsilon);
Tensor rms_norm(const Tensor& x, const Tensor& weight, double epsilon);
Tensor swiglu(const Tensor& ab);
Tensor gate(const Tensor& x, const Tensor& logits);
Tensor accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale);
Tensor rectified_mean(const Tensor& x, const Runs& runs);
Tensor attention(const AttentionInputs& inputs);
Tensor window_attention(const AttentionInputs& inputs);
Tensor triangle_product(const Tensor& left, const Tensor& right);
Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops::reference
