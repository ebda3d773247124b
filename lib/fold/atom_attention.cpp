#include "fold/atom_attention.hpp"

#include <utility>

namespace stemloop::fold {
namespace {

constexpr int64_t kElements = 128;
constexpr int64_t kNameCharacters = 64;

// [batch, atoms, c] to [batch, windows, 32, 1, c] and to [batch, windows, 1, 128, c].
Tensor as_queries(const Tensor& x) { return x.unflatten(1, {-1, ops::kWindowQueries, 1}); }
Tensor as_keys(const Tensor& x) { return ops::window_keys(x).unsqueeze(2); }

// Layers whose outputs are summed, as one fp32 layer on their joined inputs.
ops::Projection summed_layers(const Scope& scope, const std::vector<std::string>& names) {
  std::vector<Tensor> weights;
  for (const std::string& name : names) {
    if ((scope / name).exists()) weights.push_back((scope / name).tensor("weight"));
  }
  return {{at::cat(weights, 1)}, {}, at::kFloat};
}

std::optional<NormedLinear> trunk_input(const Scope& scope, const std::string& letter) {
  if (!(scope / ("layernorm_" + letter)).exists()) return std::nullopt;
  return NormedLinear(scope.in_fp32(), "layernorm_" + letter, "linear_no_bias_" + letter);
}

// [batch, tokens, tokens, c] to [batch, windows, 32, 128, c].
Tensor to_atom_pairs(const Tensor& z, const Tensor& atom_token) {
  const Tensor token = atom_token.unsqueeze(-1);
  const Tensor index = as_queries(token) * z.size(1) + as_keys(token);
  return ops::take_rows(z.flatten(1, 2).unsqueeze(1), index.flatten(1))
      .view({z.size(0), -1, ops::kWindowQueries, ops::kWindowKeys, z.size(-1)});
}

}  // namespace

AtomTransformer::AtomTransformer(const Scope& scope)
    : transformer_(scope / "diffusion_transformer", Attention::Span::kWindows) {}

AtomTransformer::Prepared AtomTransformer::prepare(const AtomConditioning& conditioning) const {
  return {transformer_.modulations(conditioning.single),
          transformer_.biases(conditioning.pair, conditioning.key_mask)};
}

Tensor AtomTransformer::operator()(Tensor q, const Prepared& prepared) const {
  return transformer_(std::move(q), prepared.modulations, prepared.biases);
}

AtomEncoder::AtomEncoder(const Scope& scope)
    : second_generation_((scope / "linear_no_bias_ref_pos").exists()),
      embed_atoms_(summed_layers(
          scope, {"linear_no_bias_ref_pos", "linear_no_bias_ref_charge", "linear_no_bias_f"})),
      embed_pairs_(
          summed_layers(scope, {"linear_no_bias_d", "linear_no_bias_invd", "linear_no_bias_v"})),
      from_single_(trunk_input(scope, "s")),
      from_pair_(trunk_input(scope, "z")),
      from_query_(scope / "linear_no_bias_cl"),
      from_key_(scope / "linear_no_bias_cm"),
      pair_mlp_{Linear(scope / "small_mlp.1"), Linear(scope / "small_mlp.3"),
                Linear(scope / "small_mlp.5")},
      transformer_(scope / "atom_transformer"),
      to_tokens_(scope / "linear_no_bias_q") {}

Tensor AtomEncoder::embed_atoms(const AtomFeatures& atoms) const {
  const Tensor known = atoms.has_reference.unsqueeze(-1);
  const Tensor charge = second_generation_ ? at::asinh(atoms.charge) : atoms.charge;
  const Tensor c = embed_atoms_(at::cat(
      {atoms.reference, charge.unsqueeze(-1), known, encode_classes(atoms.element, kElements),
       encode_classes(atoms.name, kNameCharacters).flatten(-2)},
      -1));
  return (second_generation_ ? c * known : c).unsqueeze(1);
}

Tensor AtomEncoder::embed_pairs(const AtomFeatures& atoms) const {
  const Tensor residue = atoms.residue.unsqueeze(-1);
  const Tensor offset = as_queries(atoms.reference) - as_keys(atoms.reference);
  const Tensor nearness = at::reciprocal(1 + offset.square().sum(-1, true));
  return embed_pairs_(at::cat({offset, nearness, at::ones_like(nearness)}, -1) *
                      (as_queries(residue) == as_keys(residue)));
}

AtomConditioning AtomEncoder::condition(const Features& features, const Tensor& s,
                                        const Tensor& z) const {
  const AtomFeatures& atoms = features.atoms;
  const Tensor embedded = embed_atoms(atoms);
  Tensor c = embedded;
  Tensor p = embed_pairs(atoms);
  if (from_single_ && from_pair_) {
    c = c + ops::take_rows((*from_single_)(s), atoms.token);
    p = p + to_atom_pairs(from_pair_->by_rows(z), atoms.token);
  }
  const Tensor active = at::relu(c.squeeze(1));
  p = p + as_queries(from_query_(active)) + as_keys(from_key_(active));
  const auto mlp = [&](Tensor hidden, int64_t) {
    for (const Linear& layer : pair_mlp_) hidden = layer(at::relu(hidden));
    return hidden;
  };
  p = ops::accumulate_rows(p.flatten(1, 2), mlp).view(p.sizes());
  const Tensor absent = 1 - ops::window_keys(atoms.present.unsqueeze(-1).to(at::kFloat));
  return {.queries = second_generation_ ? c : embedded,
          .single = c,
          .pair = p,
          .key_mask = (absent * kMasked).reshape({features.batch(), -1, 1, 1, ops::kWindowKeys})};
}

Tensor AtomEncoder::to_tokens(const Tensor& q, const ops::Runs& token_atoms) const {
  return ops::rectified_mean(to_tokens_(q), token_atoms);
}

}  // namespace stemloop::fold
