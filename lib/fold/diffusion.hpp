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

    std::vector<Tensor*> tensors();  // The defined ones.
  };

  explicit Diffusion(const Scope& model);

  [[nodiscard]] Prepared prepare(const TrunkOutput& trunk, const Features& features) const;
  // sigma is [batch, samples or 1].
  [[nodiscard]] Tensor denoise(const Tensor& x_noisy, const Tensor& sigma, const Prepared& prepared,
                               const Features& features) const;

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
