#include "fold/diffusion.hpp"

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
      all.insert(all.end(), {&m.queries.scale, &m.queries.shift, &m.keys.scale, &m.keys.shift,
                             &m.transition.scale, &m.transition.shift, &m.attention_gate,
                             &m.transition_gate});
    }
  }
  std::erase_if(all, [](const Tensor* tensor) { return !tensor->defined(); });
  return all;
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
          .token_biases = transformer_.biases(pair)};
}

Tensor Diffusion::denoise(const Tensor& x_noisy, const Tensor& sigma, const Prepared& prepared,
                          const Features& features) const {
  const Tensor single = conditioning_.at_noise(prepared.single, sigma);
  const Tensor level = sigma.unsqueeze(-1).unsqueeze(-1);
  const Tensor variance = level.square() + kSigmaData * kSigmaData;

  Tensor q = ops::accumulate(embed_positions_(x_noisy * variance.rsqrt()), prepared.atom_queries);
  q = encoder_.transformer()(std::move(q), prepared.encoder);
  Tensor a = encoder_.to_tokens(q, features);
  nn::probe("denoise.single", single);
  nn::probe("denoise.encoder_q", q);
  nn::probe("denoise.encoder_a", a);

  a = ops::accumulate(std::move(a), embed_single_(single));
  a = transformer_(std::move(a), transformer_.modulations(single), prepared.token_biases);
  nn::probe("denoise.transformer_a", a);

  // AF3 Algorithm 6.
  const Tensor from_tokens = to_atoms_(token_norm_(a)).to(at::kFloat);
  q = ops::accumulate(std::move(q), ops::take_rows(from_tokens, features.atoms.token));
  const Tensor update = to_positions_(decoder_(std::move(q), prepared.decoder));
  nn::probe("denoise.r_update", update);
  return x_noisy * (kSigmaData * kSigmaData / variance) +
         update * (kSigmaData * level * variance.rsqrt());
}

}  // namespace stemloop::fold
