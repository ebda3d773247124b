// Each method against its formula, written out in plain ATen.
#include "small_network.hpp"

namespace stemloop::fold {
namespace {

class Fusing : public SmallNetwork {
 protected:
  // The third token is not RNA.
  Fusing() { features_.tokens.embedding.select(1, 2).zero_(); }

  Fusion choose(const std::string& position, const std::string& method) {
    weights::FoldArchitecture architecture = kSmall;
    architecture.fusion_position = position;
    architecture.fusion_method = method;
    seed_weights(architecture);
    prefix_ = "fusion." + position + "." + method + ".";
    return {Scope(tensors_, {}), position};
  }

  [[nodiscard]] Tensor own(const std::string& name) const { return tensors_.at(prefix_ + name); }
  [[nodiscard]] Tensor times(const Tensor& x, const std::string& layer) const {
    return at::matmul(x, own(layer + ".weight").t());
  }
  [[nodiscard]] Tensor normed(const Tensor& x, const std::string& layer) const {
    const Tensor unit = (x - x.mean(-1, true)) / (x.var(-1, false, true) + 1e-5).sqrt();
    const Tensor scaled = unit * own(layer + ".weight");
    return tensors_.contains(prefix_ + layer + ".bias") ? scaled + own(layer + ".bias") : scaled;
  }
  [[nodiscard]] Tensor lm() const { return features_.tokens.embedding[0]; }
  [[nodiscard]] Tensor lm_pairs() const {
    return times(lm(), "rows").unsqueeze(1) + times(lm(), "columns").unsqueeze(0);
  }

  static constexpr double kRounding = 1e-5;
  Features features_ = target("GGCAUCC").features;
  const TokenFeatures& tokens_ = features_.tokens;
  Tensor s_ = at::randn({1, 1, 7, kSmall.c_s}), z_ = at::randn({1, 7, 7, kSmall.c_z});
  std::string prefix_;
};

TEST_F(Fusing, AdditionIsGatedBeforeTheTrunkOnly) {
  const Tensor gated = choose("initial_single", "add")(s_, tokens_);
  EXPECT_LT(relative_error(gated, 2 * at::sigmoid(times(lm(), "gate")) * s_ + times(lm(), "value")),
            kRounding);
  EXPECT_TRUE(at::equal(gated.select(2, 2), s_.select(2, 2)));
  const Tensor plain = choose("single_conditioning", "add")(s_, tokens_);
  EXPECT_LT(relative_error(plain, s_ + times(lm(), "value")), kRounding);
  const Tensor pairs = choose("initial_pair", "add")(z_, tokens_);
  EXPECT_LT(relative_error(pairs, z_ + lm_pairs()), kRounding);
}

TEST_F(Fusing, ConcatenationIsOneWiderLinearLayer) {
  const Tensor single = choose("initial_single", "concat")(s_, tokens_);
  const Tensor wide = at::cat({at::eye(kSmall.c_s) + own("own.weight"), own("appended.weight")}, 1);
  EXPECT_LT(
      relative_error(single, at::matmul(at::cat({s_[0][0], normed(lm(), "norm")}, -1), wide.t())),
      kRounding);

  const Fusion conditioning = choose("pair_conditioning", "concat");
  EXPECT_TRUE(at::equal(conditioning(z_, tokens_), z_));
  EXPECT_LT(relative_error(conditioning.after_projection(z_, tokens_),
                           z_ + times(normed(lm_pairs(), "norm"), "appended")),
            kRounding);
}

TEST_F(Fusing, CrossAttentionReadsAndChangesOnlyRna) {
  const Fusion fusion = choose("initial_single", "cross_attention");
  const Tensor rna = at::tensor({0, 1, 3, 4, 5, 6}, at::kLong);
  const auto heads = [](const Tensor& x) { return x.unflatten(-1, {8, -1}).transpose(0, 1); };
  const Tensor keys = normed(lm().index_select(0, rna), "key_norm");
  const Tensor q = heads(times(normed(s_[0][0].index_select(0, rna), "query_norm"), "query"));
  const Tensor weights =
      at::softmax(at::matmul(q, heads(times(keys, "key")).mT()) / std::sqrt(q.size(-1)), -1);
  const Tensor attended =
      at::matmul(weights, heads(times(keys, "value"))).transpose(0, 1).flatten(1);
  const Tensor expected = s_[0][0].index_add(0, rna, times(attended, "output"));
  for (const bool gradients : {true, false}) {  // The reference operation, then the kernel.
    const at::AutoGradMode mode(gradients);
    EXPECT_LT(relative_error(fusion(s_, tokens_), expected), kRounding);
  }
}

TEST_F(Fusing, EachPositionReachesWhatFollowsItAndNothingBefore) {
  const at::NoGradGuard no_gradients;
  const auto stages = [&] {
    const TrunkOutput trunk = network().trunk(features_, 1, draws_);
    const DiffusionConditioning conditioning(Scope(tensors_, {}));
    return Tensors{trunk.s_inputs, trunk.z, conditioning.single(trunk, tokens_),
                   conditioning.pair(trunk, tokens_)};
  };
  for (const auto& [position, expected] : {std::pair{"input_single", "1111"},
                                           {"initial_single", "0111"},
                                           {"initial_pair", "0111"},
                                           {"single_conditioning", "0010"},
                                           {"pair_conditioning", "0001"}}) {
    choose(position, "add");
    const Tensors fused = stages();
    std::erase_if(tensors_, [](const auto& entry) { return entry.first.starts_with("fusion."); });
    const Tensors plain = stages();
    std::string changed;
    for (size_t i = 0; i < plain.size(); ++i) changed += at::equal(fused[i], plain[i]) ? '0' : '1';
    EXPECT_EQ(changed, expected) << position;
  }
}

}  // namespace
}  // namespace stemloop::fold
