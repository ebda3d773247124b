#include "fold/msa_module.hpp"

#include <utility>

namespace stemloop::fold {

OuterProductMean::OuterProductMean(const Scope& scope)
    : norm_(scope / "layer_norm"),
      sides_({scope / "linear_1", scope / "linear_2"}),
      output_(scope / "linear_out") {}

Tensor OuterProductMean::operator()(Tensor z, const Tensor& m) const {
  const auto sides = ops::map_rows(m, [&](const Tensor& rows, int64_t) {
                       return sides_(norm_(rows));
                     }).chunk(2, -1);
  const int64_t hidden = sides[0].size(-1);
  const Tensor left =
      sides[0].permute({0, 2, 3, 1}).contiguous();  // [batch, tokens, hidden, depth]
  const Tensor right = sides[1].flatten(2);         // [batch, depth, tokens * hidden]
  const double divisor = static_cast<double>(m.size(1)) + 1e-3;
  return ops::accumulate_rows(std::move(z), [&](const Tensor& rows, int64_t first) {
    const Tensor outer = at::bmm(ops::same_rows(left, rows, first).flatten(1, 2), right)
                             .view({rows.size(0), rows.size(1), hidden, rows.size(2), hidden});
    return output_(outer.transpose(2, 3).flatten(3)).to(at::kFloat) / divisor;
  });
}

MsaUpdate::MsaUpdate(const Scope& scope)
    : norm_(scope / "msa_pair_weighted_averaging.layernorm_m"),
      value_and_gate_({scope / "msa_pair_weighted_averaging.linear_no_bias_mv",
                       scope / "msa_pair_weighted_averaging.linear_no_bias_mg"}),
      output_(scope / "msa_pair_weighted_averaging.linear_no_bias_out"),
      logits_(scope / "msa_pair_weighted_averaging", "layernorm_z", "linear_no_bias_z"),
      transition_(scope / "transition_m") {}

Tensor MsaUpdate::operator()(Tensor m, const Tensor& z, const Dropout& dropout) const {
  const Tensor weights = at::softmax(head_biases(logits_, z), -1);  // [batch, heads, i, j]
  const auto update = [&](const Tensor& rows, int64_t) {
    const auto value_and_gate = value_and_gate_(norm_(rows)).chunk(2, -1);
    const Tensor values = value_and_gate[0].unflatten(-1, {weights.size(1), -1});
    const Tensor averaged = at::einsum("bhij,bsjhc->bsihc", {weights, values}).flatten(3);
    return output_(ops::gate(averaged, value_and_gate[1]));
  };
  const Tensor factor = dropout.msa_factor(m);
  return transition_(ops::accumulate_rows(std::move(m), update, factor));
}

MsaModule::Block::Block(const Scope& scope)
    : outer_product(scope / "outer_product_mean_msa"),
      update(if_present<MsaUpdate>(scope / "msa_stack")),
      pair(scope / "pair_stack") {}

Tensors MsaModule::Block::operator()(Tensors streams, const Dropout& dropout) const {
  Tensor& m = streams[0];
  Tensor z = outer_product(std::move(streams[1]), m);
  if (update) m = (*update)(std::move(m), z, dropout);
  return {m, pair(std::move(z), dropout)};
}

MsaModule::MsaModule(const Scope& scope)
    : embed_rows_(scope / "linear_no_bias_m"),
      embed_inputs_(scope / "linear_no_bias_s"),
      blocks_(nn::blocks<Block>(scope / "blocks")) {}

Tensor MsaModule::operator()(Tensor z, const Tensor& s_inputs, const Features& features,
                             const Tensor& rows, const Dropout& dropout) const {
  const Tensor inputs = embed_inputs_(s_inputs).to(at::kFloat);
  const Tensor insertions = features.msa_insertions.index_select(1, rows);
  Tensor m = ops::map_rows(
      features.msa_types.index_select(1, rows), [&](const Tensor& types, int64_t first) {
        const Tensor deletions = deletion_features(ops::same_rows(insertions, types, first));
        return inputs +
               embed_rows_(at::cat({encode_classes(types, seq::kResidueTypes), deletions}, -1));
      });
  Tensors streams{std::move(m), std::move(z)};
  for (const Block& block : blocks_) streams = run_block(block, std::move(streams), dropout);
  return streams[1];
}

}  // namespace stemloop::fold
