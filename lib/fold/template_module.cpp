#include "fold/template_module.hpp"

#include <utility>

namespace stemloop::fold {
namespace {

// The channels are distogram (39), mask, type of j (32), type of i (32), unit vector (3) and mask.
constexpr int64_t kChannels = 108;
constexpr int64_t kFirstTypeChannel = 40;

// An empty template has one residue type everywhere and zeros elsewhere.
Tensor empty_template(int64_t type, at::Device device) {
  Tensor channels = at::zeros({1, kChannels});
  channels[0][kFirstTypeChannel + type] = 1;
  channels[0][kFirstTypeChannel + seq::kResidueTypes + type] = 1;
  return channels.to(device);
}

}  // namespace

TemplateModule::TemplateModule(const Scope& scope)
    : embed_pairs_(scope, "layernorm_z", "linear_no_bias_z"),
      embed_template_(scope / "linear_no_bias_a"),
      blocks_(nn::blocks<PairBlock>(scope / "pairformer_stack.blocks")),
      norm_(scope.in_fp32() / "layernorm_v"),
      output_(scope / "linear_no_bias_u") {}

Tensor TemplateModule::operator()(const Tensor& z, const Dropout& dropout) const {
  const auto embed = [&](int64_t type) {
    const Tensor embedded = embed_template_(empty_template(type, z.device())).to(at::kFloat);
    Tensor v = ops::map_rows(
        z, [&](const Tensor& rows, int64_t) { return embedded + embed_pairs_(rows); });
    for (const PairBlock& block : blocks_) {
      const auto on_pairs = [block](Tensors pairs, const Dropout& own) {
        return Tensors{block(std::move(pairs[0]), own)};
      };
      v = run_block(on_pairs, {v}, dropout)[0];
    }
    return v;
  };
  // The first is all gaps. The other three are all type 0, so one pass serves them.
  const Tensor gaps = embed(seq::kGapType);
  return ops::map_rows(embed(0), [&](const Tensor& rows, int64_t first) {
    return output_(at::relu(at::add(norm_(ops::same_rows(gaps, rows, first)), norm_(rows), 3) / 4));
  });
}

}  // namespace stemloop::fold
