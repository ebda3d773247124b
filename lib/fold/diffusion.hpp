#pragma once

#include "fold/conditioning.hpp"

namespace stemloop::fold {

// AF3 Algorithm 20. Coordinates are [batch, samples, atoms, 3], in angstroms.
class Diffusion {
 public:
  // Everything that does not depend on the noise level.
  struct Prepared {
    Tensor single, atom_queries;
    AtomTransformer::Prepared encoder, decoder;
    std::vector<Tensor> token_biases;

    ops::Runs token_atoms;
    Tensor atom_token, present;

    std::vector<Tensor*> tensors();  // Those that the network computed.
  };

  // Targets of any lengths as one batch, in which nothing attends to the padding.
  static Prepared join(std::vector<Prepared> targets);

  explicit Diffusion(const Scope& model);

  [[nodiscard]] Prepared prepare(const TrunkOutput& trunk, const Features& features) const;
  // sigma is [batch, samples or 1].
  [[nodiscard]] Tensor denoise(const Tensor& x_noisy, const Tensor& sigma,
                               const Prepared& prepared) const;

 private:
  Diffusion(const Scope& model, const Scope& scope);

  DiffusionConditioning conditioning_;
  AtomEncoder encoder_;
  Linear embed_positions_;
  NormedLinear embed_single_;
  DiffusionTransformer transformer_;
  LayerNorm token_norm_;
  Linear to_atoms_;
  AtomTransformer decoder_;
  NormedLinear to_positions_;
};

}  // namespace stemloop::fold
