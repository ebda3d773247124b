#include "fold/pairformer.hpp"

#include <utility>

#include "nn/probe.hpp"

namespace stemloop::fold {

namespace {

// Pairs after a norm. Unless they are a single piece anyway, each piece is normalised when it is
// read, which saves a copy of the whole.
class NormedPairs {
 public:
  NormedPairs(const LayerNorm& norm, const Tensor& z)
      : norm_(norm), whole_(ops::rows_per_piece(z) == z.size(1) ? norm(z) : Tensor()) {}

  Tensor operator()(const Tensor& rows) const { return whole_.defined() ? whole_ : norm_(rows); }

 private:
  const LayerNorm& norm_;
  Tensor whole_;
};

Linear side(const Scope& scope, const std::string& letter) {
  return Linear({scope / ("linear_" + letter + "_p"), scope / ("linear_" + letter + "_g")});
}

}  // namespace

// Incoming edges are outgoing ones on transposed pairs, with a and b exchanged.
TriangleMultiplication::TriangleMultiplication(const Scope& scope, Edges edges)
    : transposes_(edges == Edges::kIncoming),
      norm_(scope / "layer_norm_in"),
      left_(side(scope, transposes_ ? "b" : "a")),
      right_(side(scope, transposes_ ? "a" : "b")),
      output_gate_(scope / "linear_g"),
      output_(scope, "layer_norm_out", "linear_z") {}

// A row's update needs that row and the right factor, which is the only other tensor of z's size.
Tensor TriangleMultiplication::operator()(Tensor z, const Dropout& dropout) const {
  const auto turned = [&](const Tensor& x) {
    return transposes_ && x.defined() ? x.transpose(1, 2) : x;
  };
  const Tensor kept = turned(dropout.pair_factor(z));
  z = turned(z);
  const NormedPairs normed(norm_, z);
  const Tensor right =
      ops::triangle_factor(z, [&](const Tensor& rows, int64_t) { return right_(normed(rows)); });
  const auto update = [&](const Tensor& block, int64_t) {
    const Tensor x = normed(block);
    const Tensor product = ops::triangle_product(
        ops::triangle_factor(x, [&](const Tensor& rows, int64_t) { return left_(rows); }), right);
    return ops::map_rows(x, [&](const Tensor& rows, int64_t first) {
      return ops::gate(output_(ops::same_rows(product, rows, first)), output_gate_(rows));
    });
  };
  return turned(ops::accumulate_rows(std::move(z), update, kept, ops::kTriangleRows));
}

TriangleAttention::TriangleAttention(const Scope& scope)
    : norm_(scope / "layer_norm"), bias_(scope / "linear"), attention_(scope / "mha") {}

Tensor TriangleAttention::operator()(Tensor z, const Dropout& dropout) const {
  const NormedPairs normed(norm_, z);
  const Tensor bias =
      ops::map_rows(z, [&](const Tensor& rows, int64_t) { return bias_(normed(rows)); })
          .permute({0, 3, 1, 2})
          .contiguous();
  const auto update = [&](const Tensor& rows, int64_t) {
    const Tensor x = normed(rows);
    return attention_(x, x, bias);
  };
  const Tensor factor = dropout.pair_factor(z);
  return ops::accumulate_rows(std::move(z), update, factor);
}

PairBlock::PairBlock(const Scope& scope)
    : outgoing_(scope / "tri_mul_out", TriangleMultiplication::Edges::kOutgoing),
      incoming_(scope / "tri_mul_in", TriangleMultiplication::Edges::kIncoming),
      starting_(scope / "tri_att_start"),
      ending_(scope / "tri_att_end"),
      transition_(scope / "pair_transition") {}

Tensor PairBlock::operator()(Tensor z, const Dropout& dropout) const {
  z = outgoing_(std::move(z), dropout);
  z = incoming_(std::move(z), dropout);
  nn::probe("block.z_after_multiplications", z);
  z = starting_(std::move(z), dropout);
  z = ending_(z.transpose(1, 2), dropout).transpose(1, 2);
  return transition_(std::move(z));
}

Pairformer::Block::Block(const Scope& scope)
    : pair(scope),
      norm(scope / "attention_pair_bias.layernorm_a"),
      bias(scope / "attention_pair_bias", "layernorm_z", "linear_nobias_z"),
      attention(scope / "attention_pair_bias.attention"),
      transition(scope / "single_transition") {}

Tensors Pairformer::Block::operator()(Tensors streams, const Dropout& dropout) const {
  const Tensor z = pair(std::move(streams[1]), dropout);
  const Tensor normed = norm(streams[0]);
  const Tensor update = attention(normed, normed, head_biases(bias, z));
  return {transition(ops::accumulate(std::move(streams[0]), update)), z};
}

Pairformer::Pairformer(const Scope& scope) : blocks_(nn::blocks<Block>(scope / "blocks")) {}

Streams Pairformer::operator()(Streams streams, const Dropout& dropout) const {
  Tensors both{std::move(streams.s), std::move(streams.z)};
  for (const Block& block : blocks_) {
    both = run_block(block, std::move(both), dropout);
    nn::probe("block.s", both[0]);
    nn::probe("block.z", both[1]);
  }
  return {both[0], both[1]};
}

}  // namespace stemloop::fold
