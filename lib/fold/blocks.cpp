#include "fold/blocks.hpp"

#include <utility>

namespace stemloop::fold {
namespace {

constexpr int64_t kFarthestResidue = 32;
constexpr int64_t kFarthestCopy = 2;

// The clipped offset i - j, with one more class for pairs that it does not apply to.
Tensor encode_offset(const Tensor& offsets, int64_t farthest, const Tensor& applies,
                     at::ScalarType dtype) {
  const Tensor clipped = offsets.clamp(-farthest, farthest) + farthest;
  return encode_classes(at::where(applies, clipped, 2 * farthest + 1), 2 * farthest + 2, dtype);
}

}  // namespace

NormedLinear::NormedLinear(const Scope& scope, const std::string& norm, const std::string& linear)
    : norm_(scope / norm), linear_(scope / linear) {}

Tensor NormedLinear::by_rows(const Tensor& pairs) const {
  return ops::map_rows(pairs, [&](const Tensor& rows, int64_t) { return (*this)(rows); });
}

Tensor head_biases(const NormedLinear& layer, const Tensor& pairs) {
  return layer.by_rows(pairs).permute({0, 3, 1, 2}).contiguous();
}

Transition::Transition(const Scope& scope)
    : norm_(scope / "layernorm1"),
      expand_({scope / "linear_no_bias_a", scope / "linear_no_bias_b"}),
      contract_(scope / "linear_no_bias") {}

Tensor Transition::operator()(Tensor x) const {
  return ops::accumulate_rows(std::move(x), [&](const Tensor& rows, int64_t) {
    return contract_(ops::swiglu(expand_(norm_(rows))));
  });
}

Attention::Attention(const Scope& scope)
    : query_and_gate_({scope / "linear_q", scope / "linear_g"}),
      key_and_value_({scope / "linear_k", scope / "linear_v"}),
      output_(scope / "linear_o") {}

Tensor Attention::operator()(const Tensor& queries, const Tensor& keys, const Tensor& bias,
                             Span span) const {
  const auto qg = query_and_gate_(queries).chunk(2, -1);
  const auto kv = key_and_value_(keys).chunk(2, -1);
  const ops::AttentionInputs inputs{
      .q = qg[0], .k = kv[0], .v = kv[1], .gate = qg[1], .bias = bias, .heads = bias.size(-3)};
  return output_(span == Span::kAll ? ops::attention(inputs) : ops::window_attention(inputs));
}

RelativePositions::RelativePositions(const Scope& scope)
    : project_(scope / "linear_no_bias"), dtype_(scope.runtime().dtype) {}

Tensor RelativePositions::operator()(const TokenFeatures& tokens, const Tensor& rows,
                                     int64_t first_row) const {
  const auto offsets = [&](const Tensor& index) {
    return ops::same_rows(index, rows, first_row).unsqueeze(-1) - index.unsqueeze(-2);
  };
  const Tensor same_chain = offsets(tokens.chain) == 0;
  const Tensor same_residue = same_chain & (offsets(tokens.residue_index) == 0);
  const Tensor same_entity = offsets(tokens.entity) == 0;
  return project_(
      at::cat({encode_offset(offsets(tokens.residue_index), kFarthestResidue, same_chain, dtype_),
               encode_offset(offsets(tokens.token_index), kFarthestResidue, same_residue, dtype_),
               same_entity.unsqueeze(-1).to(dtype_),
               encode_offset(offsets(tokens.copy), kFarthestCopy, same_entity, dtype_)},
              -1));
}

Tensor outer_sum(const Tensor& rows, const Tensor& columns) {
  return rows.to(at::kFloat).transpose(1, 2) + columns.to(at::kFloat);
}

}  // namespace stemloop::fold
