#include "fold/transformer.hpp"

#include <utility>

#include "nn/recompute.hpp"

namespace stemloop::fold {
namespace {

Tensor normalise(const Tensor& x, const DiffusionTransformer::Affine& affine) {
  return ops::adaptive_norm(x, affine.scale, affine.shift);
}

// Kept, each block's normalised copy of the pairs would add up to more than the trunk keeps.
Tensor bias_of(const NormedLinear& layer, const Tensor& pairs) {
  if (!nn::recomputes()) return head_biases(layer, pairs);
  return nn::recomputed({pairs}, [layer](const nn::Tensors& inputs) {
    return nn::Tensors{head_biases(layer, inputs[0])};
  })[0];
}

}  // namespace

DiffusionTransformer::AdaptiveNorm::AdaptiveNorm(const Scope& scope)
    : norm_(scope / "layernorm_s"),
      scale_and_shift_({scope / "linear_s", scope / "linear_nobias_s"}) {}

DiffusionTransformer::Affine DiffusionTransformer::AdaptiveNorm::operator()(
    const Tensor& conditioning) const {
  const auto halves = scale_and_shift_(norm_(conditioning)).chunk(2, -1);
  return {at::GradMode::is_enabled() ? at::sigmoid(halves[0]) : halves[0].sigmoid_(), halves[1]};
}

DiffusionTransformer::Block::Block(const Scope& scope)
    : query_norm(scope / "attention_pair_bias.layernorm_a"),
      transition_norm(scope / "conditioned_transition_block.adaln"),
      key_norm(if_present<AdaptiveNorm>(scope / "attention_pair_bias.layernorm_kv")),
      bias(scope / "attention_pair_bias", "layernorm_z", "linear_nobias_z"),
      attention(scope / "attention_pair_bias.attention"),
      gates({scope / "attention_pair_bias.linear_a_last",
             scope / "conditioned_transition_block.linear_s"}),
      expand({scope / "conditioned_transition_block.linear_nobias_a1",
              scope / "conditioned_transition_block.linear_nobias_a2"}),
      contract(scope / "conditioned_transition_block.linear_nobias_b") {}

DiffusionTransformer::DiffusionTransformer(const Scope& scope, Attention::Span span)
    : span_(span), dtype_(scope.runtime().dtype), blocks_(nn::blocks<Block>(scope / "blocks")) {}

std::vector<Tensor> DiffusionTransformer::biases(const Tensor& pairs, const Tensor& mask) const {
  std::vector<Tensor> result;
  result.reserve(blocks_.size());
  for (const Block& block : blocks_) {
    const Tensor bias = bias_of(block.bias, pairs.flatten(0, -4));
    result.push_back(span_ == Attention::Span::kAll
                         ? bias
                         : bias.unflatten(0, {pairs.size(0), -1}) + mask.to(dtype_));
  }
  return result;
}

DiffusionTransformer::Modulation DiffusionTransformer::Block::modulation(
    const Tensor& conditioning, const Tensor& narrow) const {
  const auto both = at::sigmoid(gates(narrow)).chunk(2, -1);
  return {.queries = query_norm(conditioning),
          .keys = key_norm ? (*key_norm)(conditioning) : Affine{},
          .transition = transition_norm(conditioning),
          .attention_gate = both[0],
          .transition_gate = both[1]};
}

// Protenix applies the two updates one after the other; Algorithm 23 has them in parallel.
Tensor DiffusionTransformer::Block::operator()(Tensor a, const Modulation& m, const Tensor& biases,
                                               Attention::Span span) const {
  const Tensor queries = normalise(a, m.queries);
  const Tensor keys = key_norm ? normalise(queries, m.keys) : queries;
  a = ops::accumulate(std::move(a), attention(queries, keys, biases, span), m.attention_gate);
  const Tensor hidden = ops::swiglu(expand(normalise(a, m.transition)));
  return ops::accumulate(std::move(a), contract(hidden), m.transition_gate);
}

DiffusionTransformer::Modulations DiffusionTransformer::modulations(
    const Tensor& conditioning) const {
  const Tensor narrow = conditioning.to(dtype_);
  Modulations result;
  for (const Block& block : blocks_) result.push_back(block.modulation(conditioning, narrow));
  return result;
}

Tensor DiffusionTransformer::operator()(Tensor a, const Modulations& modulations,
                                        const std::vector<Tensor>& biases) const {
  for (size_t i = 0; i < blocks_.size(); ++i) {
    a = blocks_[i](std::move(a), modulations[i], biases[i], span_);
  }
  return a;
}

Tensor DiffusionTransformer::operator()(Tensor a, const Tensor& conditioning,
                                        const std::vector<Tensor>& biases) const {
  const Tensor narrow = conditioning.to(dtype_);
  for (size_t i = 0; i < blocks_.size(); ++i) {
    a = blocks_[i](std::move(a), blocks_[i].modulation(conditioning, narrow), biases[i], span_);
  }
  return a;
}

}  // namespace stemloop::fold
