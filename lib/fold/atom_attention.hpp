// Atom activations are [batch, samples or 1, atoms, c_atom].
#pragma once

#include "fold/transformer.hpp"

namespace stemloop::fold {

// The part of AF3 Algorithm 5 that does not depend on the coordinates.
struct AtomConditioning {
  Tensor queries;   // What the coordinates are added to.
  Tensor single;    // c
  Tensor pair;      // p: [batch, windows, 32, 128, c_atompair]
  Tensor key_mask;  // Additive: [batch, windows, 1, 1, 128]
};

// AF3 Algorithm 7.
class AtomTransformer {
 public:
  struct Prepared {
    DiffusionTransformer::Modulations modulations;
    std::vector<Tensor> biases;
  };

  explicit AtomTransformer(const Scope& scope);
  [[nodiscard]] Prepared prepare(const AtomConditioning& conditioning) const;
  Tensor operator()(Tensor q, const Prepared& prepared) const;

 private:
  DiffusionTransformer transformer_;
};

// AF3 Algorithm 5. The input embedder uses it without a trunk or coordinates.
class AtomEncoder {
 public:
  explicit AtomEncoder(const Scope& scope);

  // s and z are undefined for the input embedder.
  [[nodiscard]] AtomConditioning condition(const Features& features, const Tensor& s = {},
                                           const Tensor& z = {}) const;
  [[nodiscard]] const AtomTransformer& transformer() const { return transformer_; }
  [[nodiscard]] Tensor to_tokens(const Tensor& q, const ops::Runs& token_atoms) const;

 private:
  [[nodiscard]] Tensor embed_atoms(const AtomFeatures& atoms) const;
  [[nodiscard]] Tensor embed_pairs(const AtomFeatures& atoms) const;

  bool second_generation_;
  ops::Projection embed_atoms_, embed_pairs_;
  std::optional<NormedLinear> from_single_, from_pair_;
  Linear from_query_, from_key_;
  std::vector<Linear> pair_mlp_;
  AtomTransformer transformer_;
  Linear to_tokens_;
};

}  // namespace stemloop::fold
