#pragma once

#include "fold/pairformer.hpp"

namespace stemloop::fold {

// AF3 Algorithm 9. Protenix divides by the depth after the output layer's bias.
class OuterProductMean {
 public:
  explicit OuterProductMean(const Scope& scope);
  Tensor operator()(Tensor z, const Tensor& m) const;  // m is [batch, depth, tokens, c_m].

 private:
  LayerNorm norm_;
  Linear sides_, output_;
};

// AF3 Algorithm 10, then a transition.
class MsaUpdate {
 public:
  explicit MsaUpdate(const Scope& scope);
  Tensor operator()(Tensor m, const Tensor& z, const Dropout& dropout) const;

 private:
  LayerNorm norm_;
  Linear value_and_gate_, output_;
  NormedLinear logits_;
  Transition transition_;
};

// AF3 Algorithm 8. The result replaces z.
class MsaModule {
 public:
  explicit MsaModule(const Scope& scope);
  Tensor operator()(Tensor z, const Tensor& s_inputs, const Features& features, const Tensor& rows,
                    const Dropout& dropout) const;

 private:
  struct Block {
    explicit Block(const Scope& scope);
    Tensors operator()(Tensors streams, const Dropout& dropout) const;  // m and z.
    OuterProductMean outer_product;
    std::optional<MsaUpdate> update;  // The last block has none.
    PairBlock pair;
  };
  Linear embed_rows_, embed_inputs_;
  std::vector<Block> blocks_;
};

}  // namespace stemloop::fold
