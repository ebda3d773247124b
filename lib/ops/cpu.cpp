#include "ops/cpu.hpp"

#include <array>

#include "ops/cpu_views.hpp"

namespace stemloop::ops {
namespace {

using kernels::Shape;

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

Tensor CpuOps::attention(const AttentionInputs& inputs) const { return attend(inputs, false); }

Tensor CpuOps::window_attention(const AttentionInputs& inputs) const {
  return attend(inputs, true);
}

Tensor CpuOps::attend(AttentionInputs inputs, bool in_windows) const {
  Tensor out = at::empty(inputs.q.sizes(), inputs.q.scalar_type());
  inputs.bias = with_rows(inputs.bias);
  const kernels::AttentionProblem problem = attention_problem(inputs, out, in_windows);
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
