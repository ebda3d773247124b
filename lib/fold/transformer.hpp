#pragma once

#include <vector>

#include "fold/blocks.hpp"

namespace stemloop::fold {

// AF3 Algorithms 23 to 26, over tokens or over windows of atoms. What comes from the pairs and from
// the conditioning is computed apart, since it changes less often than the activations.
class DiffusionTransformer {
 public:
  struct Affine {
    Tensor scale, shift;
  };
  struct Modulation {
    Affine queries, keys, transition;  // `keys` only in generation 2's atom blocks.
    Tensor attention_gate, transition_gate;
  };
  using Modulations = std::vector<Modulation>;  // One per block, like the biases.

  DiffusionTransformer(const Scope& scope, Attention::Span span);

  // Pairs are [batch, tokens, tokens, c], or [batch, windows, 32, 128, c] with an additive mask of
  // [batch, windows, 1, 1, 128].
  [[nodiscard]] std::vector<Tensor> biases(const Tensor& pairs, const Tensor& mask = {}) const;
  // Conditioning is [batch, samples or 1, length, c].
  [[nodiscard]] Modulations modulations(const Tensor& conditioning) const;
  // a is [batch, samples, length, c], and is overwritten without gradients.
  Tensor operator()(Tensor a, const Modulations& modulations,
                    const std::vector<Tensor>& biases) const;
  // For conditioning that is used once: only one block's modulation exists at a time.
  Tensor operator()(Tensor a, const Tensor& conditioning, const std::vector<Tensor>& biases) const;

 private:
  class AdaptiveNorm {
   public:
    explicit AdaptiveNorm(const Scope& scope);
    Affine operator()(const Tensor& conditioning) const;

   private:
    LayerNorm norm_;
    Linear scale_and_shift_;
  };

  struct Block {
    explicit Block(const Scope& scope);
    // `narrow` is the conditioning in the products' dtype.
    [[nodiscard]] Modulation modulation(const Tensor& conditioning, const Tensor& narrow) const;
    Tensor operator()(Tensor a, const Modulation& m, const Tensor& biases,
                      Attention::Span span) const;

    AdaptiveNorm query_norm, transition_norm;
    std::optional<AdaptiveNorm> key_norm;
    NormedLinear bias;
    Attention attention;
    Linear gates, expand, contract;
  };

  Attention::Span span_;
  at::ScalarType dtype_;
  std::vector<Block> blocks_;
};

}  // namespace stemloop::fold
