#include "fold/diffusion.hpp"

#include <algorithm>
#include <utility>

#include "nn/probe.hpp"

namespace stemloop::fold {

std::vector<Tensor*> Diffusion::Prepared::tensors() {
  std::vector<Tensor*> all{&single, &atom_queries};
  for (std::vector<Tensor>* biases : {&encoder.biases, &decoder.biases, &token_biases}) {
    for (Tensor& bias : *biases) all.push_back(&bias);
  }
  for (AtomTransformer::Prepared* atoms : {&encoder, &decoder}) {
    for (DiffusionTransformer::Modulation& m : atoms->modulations) {
      all.insert(all.end(),
                 {&m.queries.scale, &m.queries.shift, &m.keys.scale, &m.keys.shift,
                  &m.transition.scale, &m.transition.shift, &m.attention_gate, &m.transition_gate});
    }
  }
  std::erase_if(all, [](const Tensor* tensor) { return !tensor->defined(); });
  return all;
}

Diffusion::Prepared Diffusion::join(std::vector<Prepared> targets) {
  if (targets.size() == 1) return std::move(targets[0]);
  int64_t tokens = 0;
  Prepared batch = targets[0];
  for (const Prepared& target : targets) {
    tokens = std::max(tokens, target.single.size(2));
    batch.token_atoms.longest = std::max(batch.token_atoms.longest, target.token_atoms.longest);
  }
  const auto fields_of = [](Prepared& p) {
    std::vector<Tensor*> all = p.tensors();
    all.insert(all.end(), {&p.token_atoms.first, &p.token_atoms.count, &p.atom_token, &p.present});
    return all;
  };
  const std::vector<Tensor*> fields = fields_of(batch);
  std::vector<std::vector<Tensor>> parts(fields.size());
  for (Prepared& target : targets) {
    const int64_t missing = tokens - target.single.size(2);
    for (Tensor& bias : target.token_biases) {
      bias = at::constant_pad_nd(bias, {0, missing, 0, missing}, kMasked);
    }
    const std::vector<Tensor*> own = fields_of(target);
    for (size_t i = 0; i < own.size(); ++i) parts[i].push_back(std::move(*own[i]));
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    // Activations, of four axes, have their samples before their length.
    *fields[i] = pad_and_join(std::exchange(parts[i], {}), fields[i]->dim() == 4 ? 2 : 1);
  }
  batch.token_atoms.count = batch.token_atoms.count.clamp_min(1);
  return batch;
}

Diffusion::Diffusion(const Scope& model) : Diffusion(model, model / "diffusion_module") {}

Diffusion::Diffusion(const Scope& model, const Scope& scope)
    : conditioning_(model),
      encoder_(scope / "atom_attention_encoder"),
      embed_positions_(scope.in_fp32() / "atom_attention_encoder.linear_no_bias_r"),
      embed_single_(scope.in_fp32(), "layernorm_s", "linear_no_bias_s"),
      transformer_(scope / "diffusion_transformer", Attention::Span::kAll),
      token_norm_(scope / "layernorm_a"),
      to_atoms_(scope / "atom_attention_decoder.linear_no_bias_a"),
      decoder_(scope / "atom_attention_decoder.atom_transformer"),
      to_positions_(scope.in_fp32() / "atom_attention_decoder", "layernorm_q",
                    "linear_no_bias_out") {}

Diffusion::Prepared Diffusion::prepare(const TrunkOutput& trunk, const Features& features) const {
  const Tensor pair = conditioning_.pair(trunk, features.tokens);
  const AtomConditioning atoms = encoder_.condition(features, trunk.s, pair);
  nn::probe("denoise.pair", pair);
  nn::probe("denoise.encoder_c", atoms.single);
  nn::probe("denoise.encoder_p", atoms.pair);
  return {.single = conditioning_.single(trunk, features.tokens),
          .atom_queries = atoms.queries,
          .encoder = encoder_.transformer().prepare(atoms),
          .decoder = decoder_.prepare(atoms),
          .token_biases = transformer_.biases(pair),
          .token_atoms = features.tokens.atoms,
          .atom_token = features.atoms.token,
          .present = features.atoms.present};
}

Tensor Diffusion::denoise(const Tensor& x_noisy, const Tensor& sigma,
                          const Prepared& prepared) const {
  const Tensor single = conditioning_.at_noise(prepared.single, sigma);
  const Tensor level = sigma.unsqueeze(-1).unsqueeze(-1);
  const Tensor variance = level.square() + kSigmaData * kSigmaData;

  // The atoms' layers take the samples as rows, so a long target's go through one at a time.
  const Tensor q = ops::map_rows(x_noisy * variance.rsqrt(), [&](const Tensor& x, int64_t) {
    return encoder_.transformer()(ops::accumulate(embed_positions_(x), prepared.atom_queries),
                                  prepared.encoder);
  });
  Tensor a = ops::map_rows(q, [&](const Tensor& atoms, int64_t) {
    return encoder_.to_tokens(atoms, prepared.token_atoms);
  });
  nn::probe("denoise.single", single);
  nn::probe("denoise.encoder_q", q);
  nn::probe("denoise.encoder_a", a);

  a = ops::accumulate(std::move(a), embed_single_(single));
  a = transformer_(std::move(a), single, prepared.token_biases);
  nn::probe("denoise.transformer_a", a);

  // AF3 Algorithm 6.
  const Tensor from_tokens = to_atoms_(token_norm_(a)).to(at::kFloat);
  const Tensor update = ops::map_rows(q, [&](const Tensor& atoms, int64_t first) {
    const Tensor spread =
        ops::take_rows(ops::same_rows(from_tokens, atoms, first), prepared.atom_token);
    return to_positions_(decoder_(ops::accumulate(spread, atoms), prepared.decoder));
  });
  nn::probe("denoise.r_update", update);
  return x_noisy * (kSigmaData * kSigmaData / variance) +
         update * (kSigmaData * level * variance.rsqrt());
}

}  // namespace stemloop::fold
