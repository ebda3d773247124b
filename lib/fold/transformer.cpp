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
  return {at::sigmoid(halves[0]), halves[1]};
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

DiffusionTransformer::Modulations DiffusionTransformer::modulations(
    const Tensor& conditioning) const {
  const Tensor narrow = conditioning.to(dtype_);
  Modulations result;
  for (const Block& block : blocks_) {
    const auto gates = at::sigmoid(block.gates(narrow)).chunk(2, -1);
    result.push_back({.queries = block.query_norm(conditioning),
                      .keys = block.key_norm ? (*block.key_norm)(conditioning) : Affine{},
                      .transition = block.transition_norm(conditioning),
                      .attention_gate = gates[0],
                      .transition_gate = gates[1]});
  }
  return result;
}

// Protenix applies the two updates one after the other; Algorithm 23 has them in parallel.
Tensor DiffusionTransformer::operator()(Tensor a, const Modulations& modulations,
                                        const std::vector<Tensor>& biases) const {
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    const Modulation& m = modulations[i];
    const Tensor queries = normalise(a, m.queries);
    const Tensor keys = block.key_norm ? normalise(queries, m.keys) : queries;
    a = ops::accumulate(std::move(a), block.attention(queries, keys, biases[i], span_),
                        m.attention_gate);
    const Tensor hidden = ops::swiglu(block.expand(normalise(a, m.transition)));
    a = ops::accumulate(std::move(a), block.contract(hidden), m.transition_gate);
  }
  return a;
}

}  // namespace stemloop::fold
