// Singles are [batch, 1, tokens, c_s] and pairs [batch, tokens, tokens, c_z], both fp32. Without
// gradients, these blocks overwrite the streams that they are given.
#pragma once

#include <utility>
#include <vector>

#include "fold/blocks.hpp"
#include "fold/dropout.hpp"
#include "nn/recompute.hpp"

namespace stemloop::fold {

using nn::Tensors;

// block(streams, dropout). In training, its activations are recomputed if that was asked for.
template <typename Block>
Tensors run_block(const Block& block, Tensors streams, const Dropout& dropout) {
  const Dropout own = dropout.fork();
  if (!nn::recomputes()) return block(std::move(streams), own);
  return nn::recomputed(
      streams, [block, own](Tensors inputs) { return block(std::move(inputs), Dropout(own)); });
}

// AF3 Algorithms 12 and 13.
class TriangleMultiplication {
 public:
  enum class Edges { kOutgoing, kIncoming };

  TriangleMultiplication(const Scope& scope, Edges edges);
  Tensor operator()(Tensor z, const Dropout& dropout) const;

 private:
  bool transposes_;
  LayerNorm norm_;
  Linear left_, right_, output_gate_;
  NormedLinear output_;
};

// AF3 Algorithm 14. Algorithm 15 is the same on transposed pairs.
class TriangleAttention {
 public:
  explicit TriangleAttention(const Scope& scope);
  Tensor operator()(Tensor z, const Dropout& dropout) const;

 private:
  LayerNorm norm_;
  Linear bias_;
  Attention attention_;
};

// The pair track of AF3 Algorithm 17, which the MSA and template modules use alone.
class PairBlock {
 public:
  explicit PairBlock(const Scope& scope);
  Tensor operator()(Tensor z, const Dropout& dropout) const;

 private:
  TriangleMultiplication outgoing_, incoming_;
  TriangleAttention starting_, ending_;
  Transition transition_;
};

struct Streams {
  Tensor s, z;
};

// AF3 Algorithm 17.
class Pairformer {
 public:
  explicit Pairformer(const Scope& scope);
  Streams operator()(Streams streams, const Dropout& dropout) const;

 private:
  struct Block {
    explicit Block(const Scope& scope);
    Tensors operator()(Tensors streams, const Dropout& dropout) const;  // s and z.
    PairBlock pair;
    LayerNorm norm;
    NormedLinear bias;
    Attention attention;
    Transition transition;
  };
  std::vector<Block> blocks_;
};

}  // namespace stemloop::fold
