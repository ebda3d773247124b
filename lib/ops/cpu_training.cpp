// The kernels write into new tensors that have no graph, whatever their inputs have.
#include "ops/cpu_training.hpp"

#include <algorithm>
#include <numeric>

#include "ops/cpu_views.hpp"
#include "ops/given_gradient.hpp"

namespace stemloop::ops {
namespace {

using kernels::CpuKernels;

Tensor new_like(const Tensor& x) { return at::empty(x.sizes(), x.scalar_type()); }

// Writes the gradients of a kernel's two inputs into `outs`.
void pair_gradient(CpuKernels::RowPairs kernel, const Tensor& incoming, const Tensors& inputs,
                   const Tensors& outs) {
  const kernels::Shape shape = shape_of(incoming);
  const Tensors read{with_rows(incoming), with_rows(inputs[0]), with_rows(inputs[1])};
  run_rows(kernel, kernels::RowPairProblem{shape, view_of(read[0], shape), view_of(read[1], shape),
                                           view_of(read[2], shape), view_of(outs[0], shape),
                                           view_of(outs[1], shape)});
}

// For a kernel whose two inputs are the halves of one tensor.
Tensor with_halves_gradient(const Tensor& out, const Tensor& both, CpuKernels::RowPairs kernel) {
  return with_gradient(out, {both}, [kernel, both](const Tensor& incoming) {
    const Tensor gradient = new_like(both);
    pair_gradient(kernel, incoming, both.chunk(2, -1), gradient.chunk(2, -1));
    return Tensors{gradient};
  });
}

Tensors linear_gradients(const CpuOps& ops, const Tensor& incoming, const Tensor& x,
                         const Tensors& weights, bool of_bias) {
  const Tensor rows = as_matrix(incoming);
  Tensors result{x.requires_grad() ? new_like(x) : Tensor(), of_bias ? rows.sum(0) : Tensor()};
  const bool learns = std::ranges::any_of(weights, needs_gradient);
  const Tensor stacked = learns ? at::empty({rows.size(1), x.size(-1)}, at::kFloat) : Tensor();
  if (learns) ops.multiply(stacked, rows.t(), {as_matrix(x).t()});
  int64_t first = 0;
  for (const Tensor& weight : weights) {
    const int64_t count = weight.size(0);
    if (x.requires_grad()) {
      ops.multiply(as_matrix(result[0]), rows.narrow(1, first, count), {weight.t()}, {}, first > 0);
    }
    result.push_back(learns ? stacked.narrow(0, first, count) : Tensor());
    first += count;
  }
  return result;
}

Tensors attention_gradients(const CpuKernels& kernels, const Tensor& incoming,
                            const AttentionInputs& in, bool in_windows) {
  const Tensor out = with_rows(incoming);
  kernels::AttentionGradientProblem p{.forward = attention_problem(in, out, in_windows)};
  // Groups share the bias, so each split of them sums its gradient apart.
  const int64_t threads = at::get_num_threads();
  p.splits = std::min(p.forward.groups, threads / std::gcd(threads, p.forward.batch * in.heads));
  const Tensor qkv = at::zeros({3, out.size(0), out.size(1), out.size(2), out.size(3)}, at::kFloat);
  const kernels::Shape shape = shape_of(out);
  p.q = view_of(qkv[0], shape);
  p.k = view_of(qkv[1], shape);
  p.v = view_of(qkv[2], shape);
  Tensor bias;
  if (needs_gradient(in.bias)) {
    const int64_t windows = p.forward.batch * p.forward.length / p.forward.queries;
    bias = at::zeros({p.splits * windows, in.heads, p.forward.queries, p.forward.keys}, at::kFloat);
    p.bias = view_of(bias, shape_of(bias));
  }
  run_with_scratch(kernels.attention_gradient, p, p.tasks(), p.scratch_floats());
  if (bias.defined()) bias = bias.view({p.splits, -1}).sum(0).view(in.bias.sizes());
  return {qkv[0], qkv[1], qkv[2], bias};
}

}  // namespace

Tensor CpuTraining::linear(const Tensor& x, const Tensors& weights, const Tensor& bias) const {
  Tensors sources{x, bias};
  sources.insert(sources.end(), weights.begin(), weights.end());
  return with_gradient(ops_.linear(x.detach(), weights, bias), sources,
                       [ops = ops_, x, weights, of_bias = needs_gradient(bias)](const Tensor& g) {
                         return linear_gradients(ops, g, x, weights, of_bias);
                       });
}

Tensor CpuTraining::swiglu(const Tensor& ab) const {
  return with_halves_gradient(ops_.swiglu(ab.detach()), ab, kernels_.swiglu_gradient);
}

Tensor CpuTraining::gate(const Tensor& x, const Tensor& logits) const {
  const Tensor out = new_like(x);
  ops_.gate(out, x, logits);
  return with_gradient(out, {x, logits},
                       [kernel = kernels_.gate_gradient, x, logits](const Tensor& incoming) {
                         Tensors gradients{new_like(x), new_like(x)};
                         pair_gradient(kernel, incoming, {x, logits}, gradients);
                         return gradients;
                       });
}

Tensor CpuTraining::gate_halves(const Tensor& both) const {
  const Tensors halves = both.detach().chunk(2, -1);
  const Tensor out = new_like(halves[0]);
  ops_.gate(out, halves[0], halves[1]);
  return with_halves_gradient(out, both, kernels_.gate_gradient);
}

Tensor CpuTraining::rectified_mean(const Tensor& x, const Runs& runs) const {
  return with_gradient(
      ops_.rectified_mean(x, runs), {x},
      [kernel = kernels_.rectified_mean_gradient, x, runs](const Tensor& incoming) {
        const Tensors read{with_rows(incoming), with_rows(x), runs.first.contiguous(),
                           runs.count.contiguous()};
        const Tensor gradient = at::zeros(x.sizes(), x.scalar_type());
        const kernels::Shape shape = shape_of(incoming);
        run_rows(kernel, kernels::RunProblem{
                             shape, view_of(read[0], shape), view_of(read[1], shape_of(x)),
                             read[2].const_data_ptr<int64_t>(), read[3].const_data_ptr<int64_t>(),
                             view_of(gradient, shape_of(x))});
        return Tensors{gradient};
      });
}

Tensor CpuTraining::attention(const AttentionInputs& inputs, bool in_windows) const {
  AttentionInputs plain = inputs;
  plain.gate = Tensor();
  plain.bias = with_rows(inputs.bias);
  const Tensor out =
      with_gradient(in_windows ? ops_.window_attention(plain) : ops_.attention(plain),
                    {plain.q, plain.k, plain.v, plain.bias},
                    [&kernels = kernels_, plain, in_windows](const Tensor& incoming) {
                      return attention_gradients(kernels, incoming, plain, in_windows);
                    });
  return inputs.gate.defined() ? gate(out, inputs.gate) : out;
}

Tensor CpuTraining::triangle_product(const Tensor& left, const Tensor& right) const {
  return with_gradient(ops_.triangle_product(left, right), {left, right},
                       [ops = ops_, left, right](const Tensor& g) {
                         return Tensors{
                             ops.triangle_product(g, right.transpose(1, 2)),
                             ops.triangle_product(g.transpose(1, 2), left.transpose(1, 2))};
                       });
}

}  // namespace stemloop::ops
