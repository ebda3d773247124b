#include "ops/cpu_views.hpp"

#include <c10/core/CPUAllocator.h>

namespace stemloop::ops {

using kernels::Shape;
using kernels::View;

Tensor with_rows(const Tensor& x) {
  return !x.defined() || x.size(-1) == 1 || x.stride(-1) == 1 ? x : x.contiguous();
}

Shape shape_of(const Tensor& x) {
  const auto size = [&](int64_t back) { return back <= x.dim() ? x.size(-back) : 1; };
  return {size(4), size(3), size(2), size(1)};
}

// Aligned on the last axis and broadcast to `shape`, as ATen does.
View view_of(const Tensor& x, const Shape& shape) {
  if (!x.defined()) return {};
  const auto stride = [&](int64_t back, int64_t size) -> int64_t {
    if (back > x.dim() || x.size(-back) == 1) return 0;
    TORCH_CHECK(x.size(-back) == size, "shapes do not broadcast");
    return x.stride(-back);
  };
  const bool bf16 = x.scalar_type() == at::kBFloat16;
  TORCH_CHECK(x.dim() <= 4 && x.size(-1) == shape.width && (bf16 || x.scalar_type() == at::kFloat));
  TORCH_CHECK(shape.width == 1 || x.stride(-1) == 1);
  return {x.data_ptr(), bf16, stride(4, shape.size0), stride(3, shape.size1),
          stride(2, shape.size2)};
}

kernels::AttentionProblem attention_problem(const AttentionInputs& in, const Tensor& out,
                                            bool in_windows) {
  const Shape shape = shape_of(out);
  const int64_t queries = in_windows ? kWindowQueries : shape.size2;
  const int64_t keys = in_windows ? kWindowKeys : shape.size2;
  TORCH_CHECK(shape.size2 % queries == 0 && shape.width % in.heads == 0);
  const Tensor bias = in.bias.defined() ? in.bias.view({-1, in.heads, queries, keys}) : Tensor();
  return {.batch = shape.size0,
          .groups = shape.size1,
          .length = shape.size2,
          .heads = in.heads,
          .head_size = shape.width / in.heads,
          .queries = queries,
          .keys = keys,
          .out = view_of(out, shape),
          .q = view_of(in.q, shape),
          .k = view_of(in.k, shape),
          .v = view_of(in.v, shape),
          .gate = view_of(in.gate, shape),
          .bias = view_of(bias, {shape.size0 * shape.size2 / queries, in.heads, queries, keys})};
}

float* thread_scratch(int64_t floats) {
  thread_local c10::DataPtr memory;
  thread_local int64_t size = 0;
  if (floats > size) {
    memory = c10::GetCPUAllocator()->allocate(floats * sizeof(float));
    size = floats;
  }
  return static_cast<float*>(memory.get());
}

}  // namespace stemloop::ops
