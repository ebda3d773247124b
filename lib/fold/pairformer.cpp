#include "fold/pairformer.hpp"

#include <utility>

#include "nn/probe.hpp"

namespace stemloop::fold {

TriangleMultiplication::TriangleMultiplication(const Scope& scope, ops::Edges edges)
    : edges_(edges),
      norm_(scope / "layer_norm_in"),
      sides_({scope / "linear_a_p", scope / "linear_b_p"}),
      side_gates_({scope / "linear_a_g", scope / "linear_b_g"}),
      output_gate_(scope / "linear_g"),
      output_(scope, "layer_norm_out", "linear_z") {}

Tensor TriangleMultiplication::operator()(Tensor z, const Dropout& dropout) const {
  const Tensor normed = norm_(z);
  const Tensor product = ops::triangle_product(
      ops::map_rows(normed, [&](const Tensor& rows,
                                int64_t) { return ops::gate(sides_(rows), side_gates_(rows)); }),
      edges_);
  const auto update = [&](const Tensor& rows, int64_t first) {
    return ops::gate(output_(ops::same_rows(product, rows, first)),
                     output_gate_(ops::same_rows(normed, rows, first)));
  };
  const Tensor factor = dropout.pair_factor(z);
  return ops::accumulate_rows(std::move(z), update, factor);
}

TriangleAttention::TriangleAttention(const Scope& scope)
    : norm_(scope / "layer_norm"), bias_(scope / "linear"), attention_(scope / "mha") {}

Tensor TriangleAttention::operator()(Tensor z, const Dropout& dropout) const {
  const Tensor normed = norm_(z);
  const Tensor bias = bias_(normed).permute({0, 3, 1, 2}).contiguous();
  const auto update = [&](const Tensor& rows, int64_t first) {
    const Tensor x = ops::same_rows(normed, rows, first);
    return attention_(x, x, bias);
  };
  const Tensor factor = dropout.pair_factor(z);
  return ops::accumulate_rows(std::move(z), update, factor);
}

PairBlock::PairBlock(const Scope& scope)
    : outgoing_(scope / "tri_mul_out", ops::Edges::kOutgoing),
      incoming_(scope / "tri_mul_in", ops::Edges::kIncoming),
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
