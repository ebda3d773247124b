// The ways to save memory must give plain autograd's gradients.
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <set>

#include "nn/low_rank.hpp"
#include "small_network.hpp"

namespace stemloop::fold {
namespace {

class Gradients : public SmallNetwork {
 protected:
  [[nodiscard]] nn::NamedTensors trainable(const weights::FoldArchitecture& sizes = kSmall) const {
    return nn::trainable_tensors(tensors_, weights::fold_layout(sizes), at::kCPU);
  }

  [[nodiscard]] Tensor loss(const nn::NamedTensors& parameters, bool saves_memory) const {
    const StepOptions options{.cycles = 2,
                              .diffusion_samples = 5,
                              .diffusion_chunk = saves_memory ? 2 : 0,
                              .rollout = {.steps = 4, .samples = 1},
                              .recompute = saves_memory,
                              .weights = {.confidence = 1, .pae = 1, .best_resolution = 0}};
    return evaluate_objective(Network(Scope(nn::merge_low_rank(parameters), {})), batch_, options,
                              draws_, Dropout(0.25, 0.15, Random(3)))
        .total;
  }

  // Tensor by tensor. Some gradients are zero but for rounding, hence the floor on the scale.
  static void expect_same(const nn::NamedTensors& actual, const nn::NamedTensors& expected) {
    for (const auto& [name, parameter] : actual) {
      if (!parameter.requires_grad()) continue;
      const Tensor wanted = expected.at(name).grad();
      ASSERT_EQ(parameter.grad().defined(), wanted.defined()) << name;
      if (!wanted.defined()) continue;
      EXPECT_LT((parameter.grad() - wanted).abs().max().item<double>(),
                2e-4 * std::max(1e-2, wanted.abs().max().item<double>()))
          << name;
    }
  }

  Batch batch_ = target("GGCAUCC");
};

TEST_F(Gradients, RecomputingAndChunkingChangeNone) {
  for (const int generation : {1, 2}) {
    weights::FoldArchitecture sizes = kSmall;
    sizes.generation = generation;
    seed_weights(sizes);
    const nn::NamedTensors plain = trainable(sizes);
    const nn::NamedTensors lean = trainable(sizes);
    const Tensor expected = loss(plain, false);
    const Tensor actual = loss(lean, true);
    EXPECT_LT(relative_error(actual, expected), 1e-5);
    (3 * expected).backward();
    (3 * actual).backward();
    expect_same(lean, plain);
  }
}

TEST_F(Gradients, PassThroughFrozenLayersToAnAdapter) {
  weights::FoldArchitecture sizes = kSmall;
  sizes.fusion_position = "input_single";
  seed_weights(sizes);
  const nn::NamedTensors all = trainable(sizes);
  const nn::NamedTensors adapters = trainable(sizes);
  for (const auto& [name, value] : adapters) value.requires_grad_(name.starts_with("fusion."));
  loss(all, false).backward();
  loss(adapters, true).backward();
  expect_same(adapters, all);
}

TEST_F(Gradients, OfLowRankFactorsFollowFromThatOfTheMatrix) {
  const std::string name = "pairformer_stack.blocks.1.pair_transition.linear_no_bias_a.weight";
  const nn::NamedTensors full = trainable();
  nn::NamedTensors factored = trainable();
  for (const auto& [key, value] : factored) value.requires_grad_(false);
  ASSERT_TRUE(nn::add_low_rank(factored, name, 2, Random(1)));
  EXPECT_FALSE(nn::add_low_rank(factored, "linear_no_bias_token_bond.weight", 2, Random(1)));
  loss(full, false).backward();
  loss(factored, true).backward();
  EXPECT_LT(
      relative_error(factored.at(name + ".low_rank_up").grad(),
                     at::matmul(full.at(name).grad(), factored.at(name + ".low_rank_down").t())),
      2e-4);
}

struct Arrival : torch::autograd::PostAccumulateGradHook {
  Arrival(std::vector<std::string>& all, std::string own) : order(all), name(std::move(own)) {}
  void operator()(const Tensor& /*parameter*/) override { order.push_back(name); }

  std::vector<std::string>& order;
  std::string name;
};

// What reducing gradients during the backward pass relies on.
TEST_F(Gradients, ArriveOnceEachAndLaterLayersFirst) {
  const nn::NamedTensors parameters = trainable();
  std::vector<std::string> order;
  for (const auto& [name, value] : parameters) {
    if (!value.requires_grad()) continue;
    torch::autograd::impl::set_post_acc_grad_hooks(value, std::make_unique<Arrival>(order, name));
  }
  loss(parameters, true).backward();
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), order.size());
  // A stacked weight of the last block, before one that the first block uses as it is.
  const auto place = [&](const char* name) { return std::ranges::find(order, name); };
  EXPECT_LT(place("pairformer_stack.blocks.1.tri_mul_in.linear_a_p.weight"),
            place("pairformer_stack.blocks.0.tri_mul_in.layer_norm_in.weight"));
}

}  // namespace
}  // namespace stemloop::fold
