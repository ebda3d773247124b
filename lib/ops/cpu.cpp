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
  if (out.dim() <= 4) {
    fill_rows(kernels_.gate, out, {x, logits});
    return;
  }
  for (int64_t batch = 0; batch < out.size(0); ++batch) {
    const auto in_slices = [&](const Tensor& t) {
      return t[batch].unflatten(-1, {out.size(3), -1}).transpose(1, 2);
    };
    fill_rows(kernels_.gate, out[batch].transpose(1, 2), {in_slices(x), in_slices(logits)});
  }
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

// Each vector of channels is one contiguous slice, as the product reads it.
Tensor CpuOps::empty_factor(at::IntArrayRef shape, const at::TensorOptions& options) const {
  const int64_t width = shape[3] % kernels_.lanes == 0 ? kernels_.lanes : shape[3];
  return at::empty({shape[0], shape[3] / width, shape[1], shape[2], width}, options)
      .permute({0, 2, 3, 1, 4});
}

Tensor CpuOps::triangle_product(const Tensor& left, const Tensor& right) const {
  using Problem = kernels::TriangleProblem;
  const auto as_factor = [&](const Tensor& x) {
    if (x.dim() > 4) return x;
    const Tensor factor = empty_factor(x.sizes(), x.options());
    return factor.copy_(x.detach().unflatten(-1, {factor.size(3), -1}));
  };
  const Tensor a = as_factor(left);
  const Tensor b = as_factor(right);
  const Tensor out =
      at::empty({a.size(0), a.size(1), b.size(1), a.size(3), a.size(4)}, a.scalar_type());
  const auto blocks = [](int64_t size) { return (size + Problem::kBlock - 1) / Problem::kBlock; };
  const int64_t vectors = (out.size(4) + kernels_.lanes - 1) / kernels_.lanes;
  for (int64_t batch = 0; batch < out.size(0); ++batch) {
    const auto slices = [&](const Tensor& x) { return x[batch].permute({2, 0, 1, 3}); };
    const auto view = [&](const Tensor& x) { return view_of(slices(x), shape_of(slices(x))); };
    const Shape shape = shape_of(slices(out));
    run_with_scratch(
        kernels_.triangle_product, Problem{shape, a.size(2), view(out), view(a), view(b)},
        shape.size0 * vectors * blocks(shape.size1) * blocks(shape.size2), Problem::kScratchFloats);
  }
  return out.flatten(3);
}

void CpuOps::smooth_lddt(const kernels::LddtProblem& problem) const {
  at::parallel_for(0, problem.batch * problem.samples * problem.atoms, 16,
                   [&](int64_t begin, int64_t end) { kernels_.smooth_lddt(problem, begin, end); });
}

}  // namespace stemloop::ops
