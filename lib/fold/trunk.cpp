#include "fold/trunk.hpp"

#include <utility>

#include "nn/probe.hpp"

namespace stemloop::fold {

Trunk::Trunk(const Scope& model)
    : atom_encoder_(model / "input_embedder.atom_attention_encoder"),
      fuse_inputs_(model, "input_single"),
      fuse_single_(model, "initial_single"),
      fuse_pair_(model, "initial_pair"),
      initial_single_(model / "linear_no_bias_sinit"),
      initial_rows_(model / "linear_no_bias_zinit1"),
      initial_columns_(model / "linear_no_bias_zinit2"),
      bond_embedding_(model.tensor("linear_no_bias_token_bond.weight").flatten()),
      relative_positions_(model / "relative_position_encoding"),
      recycle_single_(model, "layernorm_s", "linear_no_bias_s"),
      recycle_pair_(model, "layernorm_z_cycle", "linear_no_bias_z_cycle"),
      templates_(if_present<TemplateModule>(model / "template_embedder")),
      msa_(if_present<MsaModule>(model / "msa_module")),
      pairformer_(model / "pairformer_stack") {}

// AF3 Algorithm 2.
Tensor Trunk::embed_inputs(const Features& features) const {
  const AtomConditioning conditioning = atom_encoder_.condition(features);
  const AtomTransformer& transformer = atom_encoder_.transformer();
  const Tensor q = transformer(conditioning.queries.clone(), transformer.prepare(conditioning));
  const TokenFeatures& tokens = features.tokens;
  return at::cat({atom_encoder_.to_tokens(q, tokens.atoms).squeeze(1),
                  encode_classes(tokens.type, seq::kResidueTypes), tokens.profile,
                  tokens.deletion_mean.unsqueeze(-1)},
                 -1)
      .unsqueeze(1);
}

// Protenix builds the pairs from the initial singles; Algorithm 1 uses s_inputs.
Streams Trunk::initial_streams(const Tensor& s_inputs, const TokenFeatures& tokens) const {
  const Tensor s = fuse_single_(initial_single_(s_inputs).to(at::kFloat), tokens);
  Tensor z = fuse_pair_(outer_sum(initial_rows_(s), initial_columns_(s)), tokens);
  z = ops::accumulate_rows(std::move(z), [&](const Tensor& rows, int64_t first) {
    const Tensor bonds = ops::same_rows(tokens.bonds, rows, first).unsqueeze(-1).to(at::kFloat);
    return at::addcmul(relative_positions_(tokens, rows, first), bonds, bond_embedding_);
  });
  nn::probe("trunk.s_init", s);
  nn::probe("trunk.z_init", z);
  return {s, z};
}

Streams Trunk::recycle(const Streams& initial, const Streams& previous, int cycle,
                       const Draws& draws) const {
  Tensor keep = draws.recycle_keep(cycle, initial.z.sizes());
  if (keep.defined()) keep = keep.to(initial.z.device());
  const auto pairs = [&](const Tensor& rows, int64_t first) {
    Tensor update = recycle_pair_(rows);
    if (keep.defined()) update = update * ops::same_rows(keep, rows, first) / (1 - kRecycleDropout);
    return ops::same_rows(initial.z, rows, first) + update;
  };
  return {initial.s + recycle_single_(previous.s), ops::map_rows(previous.z, pairs)};
}

TrunkOutput Trunk::operator()(const Features& features, int cycles, const Draws& draws,
                              const Dropout& dropout, Progress* progress) const {
  const Tensor s_inputs = fuse_inputs_(embed_inputs(features), features.tokens);
  const Streams initial = initial_streams(s_inputs, features.tokens);
  Streams streams{at::zeros_like(initial.s), at::zeros_like(initial.z)};
  const bool training = at::GradMode::is_enabled();
  for (int cycle = 0; cycle < cycles; ++cycle) {
    const at::AutoGradMode gradients(training && cycle == cycles - 1);
    streams = recycle(initial, streams, cycle, draws);
    Tensor& z = streams.z;
    if (templates_) {
      const Tensor update = (*templates_)(z, dropout);
      nn::probe("cycle.z_template_update", update);
      z = ops::accumulate(std::move(z), update);
    }
    if (msa_) {
      const Tensor rows = draws.msa_rows(cycle, features.msa_types.size(1)).to(z.device());
      z = (*msa_)(std::move(z), s_inputs, features, rows, dropout);
    }
    nn::probe("cycle.z_after_msa", z);
    streams = pairformer_(std::move(streams), dropout);
    nn::probe("cycle.s", streams.s);
    nn::probe("cycle.z", streams.z);
    if (progress != nullptr) progress->advance();
  }
  return {s_inputs, streams.s, streams.z};
}

}  // namespace stemloop::fold
