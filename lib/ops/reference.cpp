#include "ops/reference.hpp"

namespace stemloop::ops::reference {
namespace {

Tensor widened(const Tensor& x) { return x.to(at::promote_types(x.scalar_type(), at::kFloat)); }

// [batch, groups, ..., length, heads * d] to [groups, batch * ... * heads, length, d], so that the
// bias broadcasts along the first axis.
Tensor split_heads(const Tensor& x, int64_t heads) {
  return x.unflatten(-1, {heads, -1}).transpose(-2, -3).transpose(0, 1).flatten(1, -3);
}

Tensor attend(const AttentionInputs& in, const Tensor& q, const Tensor& k, const Tensor& v) {
  std::optional<Tensor> bias;
  if (in.bias.defined()) bias = in.bias.flatten(0, -3).unsqueeze(0).to(q.scalar_type());
  Tensor queries = split_heads(q, in.heads);
  // A GPU's fused attention prepares no backward pass if only the bias needs a gradient.
  if (bias && bias->requires_grad() && !queries.requires_grad()) {
    queries = queries.detach().requires_grad_();
  }
  const Tensor heads = at::scaled_dot_product_attention(queries, split_heads(k, in.heads),
                                                        split_heads(v, in.heads), bias);
  const Tensor out = heads.unflatten(1, {q.size(0), -1, in.heads})
                         .permute({1, 0, 2, 4, 3, 5})
                         .reshape(in.q.sizes());
  return in.gate.defined() ? reference::gate(out, in.gate) : out;
}

}  // namespace

Tensor distances(const Tensor& from, const Tensor& to) {
  return at::linalg_vector_norm(from.unsqueeze(-2) - to.unsqueeze(-3), 2, -1);
}

Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift, double epsilon) {
  if (!scale.defined() || scale.dim() == 1) {
    return at::layer_norm(widened(x), {x.size(-1)}, scale, shift, epsilon);
  }
  return at::addcmul(shift, reference::layer_norm(x, {}, {}, epsilon), scale);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, double epsilon) {
  return at::rms_norm(widened(x), {x.size(-1)}, weight, epsilon);
}

Tensor swiglu(const Tensor& ab) {
  const auto halves = ab.chunk(2, -1);
  return at::silu(halves[0]) * halves[1];
}

Tensor gate(const Tensor& x, const Tensor& logits) { return x * at::sigmoid(logits); }

Tensor accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) {
  return scale.defined() ? at::addcmul(widened(stream), update, scale) : widened(stream) + update;
}

Tensor rectified_mean(const Tensor& x, const Runs& runs) {
  const Tensor offset = at::arange(runs.longest, runs.first.options());
  const Tensor inside = offset < runs.count.unsqueeze(-1);  // [batch, runs, longest]
  const Tensor index = (runs.first.unsqueeze(-1) + offset).clamp_max(x.size(2) - 1);
  const Tensor rows = take_rows(x, index.flatten(1)).unflatten(2, {-1, runs.longest});
  const Tensor kept = at::relu(rows) * inside.unsqueeze(1).unsqueeze(-1);
  return kept.sum(-2, false, at::promote_types(x.scalar_type(), at::kFloat)) /
         runs.count.unsqueeze(1).unsqueeze(-1);
}

Tensor attention(const AttentionInputs& in) { return attend(in, in.q, in.k, in.v); }

Tensor window_attention(const AttentionInputs& in) {
  return attend(in, in.q.unflatten(2, {-1, kWindowQueries}), window_keys(in.k), window_keys(in.v));
}

Tensor triangle_product(const Tensor& left, const Tensor& right) {
  const auto by_channel = [](const Tensor& x) { return x.permute({0, 3, 1, 2}).contiguous(); };
  return at::matmul(by_channel(left), by_channel(right).mT()).permute({0, 2, 3, 1});
}

Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius) {
  const Tensor expected = distances(truth, truth);
  const Tensor counted = (expected < radius.unsqueeze(-1)) & (radius > 0).unsqueeze(-2) &
                         ~at::eye(x.size(2), x.options().dtype(at::kBool));
  const Tensor error = (distances(x, x) - expected.unsqueeze(1)).abs();
  Tensor score = at::zeros_like(error);
  for (const double threshold : {0.5, 1.0, 2.0, 4.0})
    score = score + at::sigmoid(threshold - error);
  return (score * counted.unsqueeze(1)).sum({2, 3}) / 4 /
         counted.sum({1, 2}).clamp_min(1).unsqueeze(1);
}

}  // namespace stemloop::ops::reference
