#pragma once

#include "fold/trunk.hpp"

namespace stemloop::fold {

struct ConfidenceLogits {
  Tensor plddt, resolved;  // [batch, atoms, 50] and [batch, atoms, 2]
  Tensor pae, pde;         // [batch, tokens, tokens, 64]
};

// AF3 Algorithm 31. No gradient passes from it to the trunk.
class ConfidenceHead {
 public:
  explicit ConfidenceHead(const Scope& scope);

  [[nodiscard]] Streams prepare(const TrunkOutput& trunk) const;  // Once per target.
  // x is one sample: [batch, 1, atoms, 3].
  ConfidenceLogits operator()(const Streams& prepared, const Tensor& x, const Features& features,
                              const Dropout& dropout = {}) const;

 private:
  // Generation 1 projects the trunk's streams and mixes them with the inputs' through a layer.
  struct InputMixer {
    explicit InputMixer(const Scope& scope);
    Linear inputs;
    NormedLinear trunk_single, trunk_pair, mix_single, mix_pair;
  };

  // A different output matrix for each atom slot of a token.
  class AtomOutput {
   public:
    AtomOutput(const Scope& scope, const std::string& name);
    Tensor operator()(const Tensor& s, const AtomFeatures& atoms) const;

   private:
    LayerNorm norm_;
    Tensor weight_;  // [slots, c_s, bins]
  };

  [[nodiscard]] Tensor add_distances(const Tensor& z, const Tensor& points) const;

  std::optional<InputMixer> mixer_;
  LayerNorm single_norm_;
  Linear columns_, rows_, embed_bins_;
  Tensor lower_bins_, upper_bins_, distance_embedding_;
  Pairformer pairformer_;
  NormedLinear pae_, pde_;
  AtomOutput plddt_, resolved_;
};

}  // namespace stemloop::fold
