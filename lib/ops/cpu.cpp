#include "ops/cpu.hpp"

#include <ATen/Parallel.h>

#include <array>

namespace stemloop::ops {
namespace {

using kernels::Shape;
using kernels::View;

constexpr int64_t kElementsPerThread =
    8192;  // Below this, waking a thread costs more than it saves.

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

template <typename Problem, typename Kernel>
void run_rows(Kernel kernel, const Problem& problem) {
  const Shape& s = problem.shape;
  at::parallel_for(0, s.size0 * s.size1 * s.size2, 1 + kElementsPerThread / s.width,
                   [&](int64_t begin, int64_t end) { kernel(problem, begin, end); });
}

template <typename Problem, typename Kernel>
void run_with_scratch(Kernel kernel, const Problem& problem, int64_t tasks, int64_t floats) {
  const Tensor scratch = at::empty({at::get_num_threads(), (floats + 15) / 16 * 16}, at::kFloat);
  auto* data = scratch.data_ptr<float>();
  const int64_t each = scratch.size(1);
  at::parallel_for(0, tasks, 1, [&](int64_t begin, int64_t end) {
    kernel(problem, begin, end, data + at::get_thread_num() * each);
  });
}

Tensor fill_rows(kernels::CpuKernels::Rows kernel, Tensor out, std::array<Tensor, 3> inputs,
                 double epsilon = 0) {
  for (Tensor& input : inputs) input = with_rows(input);
  const Shape shape = shape_of(out);
  run_rows(kernel, kernels::RowProblem{shape, view_of(out, shape), view_of(inputs[0], shape),
                                       view_of(inputs[1], shape), view_of(inputs[2], shape),
                                       static_cast<float>(epsilon)});
  return out;
}

}  // namespace

Tensor CpuOps::layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                          at::ScalarType out, double epsilon) const {
  return fill_rows(kernels_.layer_norm, at::empty(x.sizes(), out), {x, scale, shift}, epsilon);
}

Tensor CpuOps::rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                        double epsilon) const {
  return fill_rows(kernels_.rms_norm, at::empty(x.sizes(), out), {x, scale}, epsilon);
}

Tensor CpuOps::swiglu(const Tensor& ab) const {
  const auto halves = ab.chunk(2, -1);
  return fill_rows(kernels_.swiglu, at::empty(halves[0].sizes(), ab.scalar_type()),
                   {halves[0], halves[1]});
}

void CpuOps::gate(const Tensor& out, const Tensor& x, const Tensor& logits) const {
  fill_rows(kernels_.gate, out, {x, logits});
}

void CpuOps::accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const {
  fill_rows(kernels_.accumulate, stream, {update, scale});
}

Tensor CpuOps::rectified_mean(const Tensor& x, const Runs& runs) const {
  const Tensor input = with_rows(x);
  const Tensor first = runs.first.contiguous();
  const Tensor count = runs.count.contiguous();
  Tensor out = at::empty({x.size(0), x.size(1), first.size(1), x.size(3)}, at::kFloat);
  const Shape shape = shape_of(out);
  run_rows(kernels_.rectified_mean,
           kernels::RunProblem{shape, view_of(out, shape), view_of(input, shape_of(input)),
                               first.const_data_ptr<int64_t>(), count.const_data_ptr<int64_t>()});
  return out;
}

Tensor CpuOps::attention(const AttentionInputs& inputs) const {
  return attend(inputs, inputs.q.size(2), inputs.q.size(2));
}

Tensor CpuOps::window_attention(const AttentionInputs& inputs) const {
  return attend(inputs, kWindowQueries, kWindowKeys);
}

Tensor CpuOps::attend(const AttentionInputs& in, int64_t queries, int64_t keys) const {
  Tensor out = at::empty(in.q.sizes(), in.q.scalar_type());
  const Shape shape = shape_of(out);
  TORCH_CHECK(shape.size2 % queries == 0 && shape.width % in.heads == 0);
  const Tensor bias = in.bias.defined() ? with_rows(in.bias.flatten(0, -4)) : Tensor();
  const Shape bias_shape{shape.size0 * shape.size2 / queries, in.heads, queries, keys};
  const kernels::AttentionProblem problem{.batch = shape.size0,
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
                                          .bias = view_of(bias, bias_shape)};
  run_with_scratch(kernels_.attention, problem, problem.tasks(), problem.scratch_floats());
  return out;
}

Tensor CpuOps::triangle_product(const Tensor& left, const Tensor& right) const {
  using Problem = kernels::TriangleProblem;
  const Tensor a = with_rows(left);
  const Tensor b = with_rows(right);
  Tensor out = at::empty({a.size(0), a.size(1), b.size(1), a.size(3)}, a.scalar_type());
  const Shape shape = shape_of(out);
  const auto blocks = [](int64_t size) { return (size + Problem::kBlock - 1) / Problem::kBlock; };
  const int64_t vectors = (shape.width + kernels_.lanes - 1) / kernels_.lanes;
  run_with_scratch(kernels_.triangle_product,
                   Problem{shape, a.size(2), view_of(out, shape), view_of(a, shape_of(a)),
                           view_of(b, shape_of(b))},
                   shape.size0 * vectors * blocks(shape.size1) * blocks(shape.size2),
                   Problem::kScratchFloats);
  return out;
}

void CpuOps::smooth_lddt(const kernels::LddtProblem& problem) const {
  at::parallel_for(0, problem.batch * problem.samples * problem.atoms, 16,
                   [&](int64_t begin, int64_t end) { kernels_.smooth_lddt(problem, begin, end); });
}

}  // namespace stemloop::ops
