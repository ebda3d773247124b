// What the fixtures cannot show: batching, precision and the random streams.
#include <set>

#include "fold/inference.hpp"
#include "small_network.hpp"

namespace stemloop::fold {
namespace {

TEST_F(SmallNetwork, BatchNeighboursAndPaddingChangeNoLoss) {
  const Batch purines = target("GGAGAAGGAGAAG");
  const Batch pyrimidines = target("CCUCUUCCUCUUC");
  ASSERT_GT(purines.features.padded_atoms(), pyrimidines.features.padded_atoms());
  const std::vector<data::Example> examples{purines.examples[0], pyrimidines.examples[0]};
  const Batch both{examples, make_batch({purines.features, pyrimidines.features}),
                   make_labels(examples)};
  const Tensor x =
      both.labels.positions.unsqueeze(1) + at::randn({2, 1, both.features.padded_atoms(), 3});
  for (const bool gradients : {true, false}) {  // The reference operations, then the kernels.
    const at::AutoGradMode mode(gradients);
    const Tensor apart =
        at::cat({all_losses(purines, x.slice(0, 0, 1)),
                 all_losses(pyrimidines,
                            x.slice(0, 1, 2).slice(2, 0, pyrimidines.features.padded_atoms()))},
                1);
    EXPECT_LT((all_losses(both, x) / apart - 1).abs().max().item<double>(),
              1e-5);  // fp32 rounding.
  }
}

TEST_F(SmallNetwork, KernelsInPiecesMatchTheReferenceOnALongChain) {
  ops::start_runtime({.device = "cpu", .threads = 1});  // 70 x 70 pairs are then seven pieces.
  const Features f = target(std::string(35, 'G') + std::string(35, 'U')).features;
  const Tensor x = 20 * at::randn({1, 2, f.padded_atoms(), 3});
  const Tensor expected = denoised(network(), f, x);
  const at::NoGradGuard no_gradients;
  EXPECT_LT(relative_error(denoised(network(), f, x), expected), 5e-5);
  // bf16 keeps 8 bits, so some tens of layers cost about a hundredth.
  EXPECT_LT(relative_error(denoised(network(at::kBFloat16), f, x), expected), 0.03);
}

TEST_F(SmallNetwork, MoreSamplesLeaveTheFirstUnchanged) {
  const Batch batch = target("GGCAUCC");
  const auto positions = [&](int samples, int index) {
    weights::Sampling sampling = kSampling;
    sampling.samples = samples;
    mol::Sample sample =
        infer(network(), {{batch.examples[0].complex, batch.features, draws_}}, sampling)[0]
            .samples[index];
    return at::from_blob(sample.positions.data(), {std::ssize(sample.positions), 3}).clone();
  };
  EXPECT_LT(relative_error(positions(3, 0), positions(1, 0)), 5e-5);
  EXPECT_GT(relative_error(positions(3, 1), positions(1, 0)), 0.1);
}

TEST_F(SmallNetwork, TargetsOfOtherLengthsAndPiecesOfSamplesChangeOnlyRounding) {
  const std::vector<Batch> batches{target("GGCAUCC"), target("GGAGAAGGAGAAGCC"), target("UC")};
  const std::vector<SeededDraws> draws{
      {Random(1), kSampling}, {Random(2), kSampling}, {Random(3), kSampling}};
  std::vector<InferenceTarget> targets;
  targets.reserve(batches.size());
  for (size_t i = 0; i < batches.size(); ++i) {
    targets.push_back({batches[i].examples[0].complex, batches[i].features, draws[i]});
  }
  const auto positions = [](const mol::Prediction& prediction) {
    const std::vector<mol::Point>& points = prediction.samples.at(1).positions;
    return at::tensor(at::ArrayRef<float>(points.front().data(), 3 * points.size()));
  };
  const auto together = infer(network(), targets, kSampling, /*samples_at_once=*/1);
  for (size_t i = 0; i < targets.size(); ++i) {
    const mol::Prediction alone = infer(network(), {targets[i]}, kSampling)[0];
    EXPECT_LT(relative_error(positions(together[i]), positions(alone)), 5e-5) << i;
  }
}

TEST_F(SmallNetwork, NonFiniteOutputIsAFailure) {
  const Batch batch = target("GGCAUCC");
  tensors_.at("confidence_head.pae_ln.bias")[0] = std::nanf("");
  EXPECT_THROW(infer(network(), {{batch.examples[0].complex, batch.features, draws_}}, kSampling),
               std::runtime_error);
}

TEST(Dropout, OneMaskServesAllRowsAndKeepsTheMean) {
  const Tensor z = at::zeros({2, 50, 50, 64});
  const Tensor factor = Dropout(0.25, 0, Random(3)).pair_factor(z);
  EXPECT_EQ(factor.sizes(), at::IntArrayRef({2, 1, 50, 64}));
  // 6,400 draws: the standard error of either mean is under 0.008.
  EXPECT_NEAR((factor == 0).to(at::kFloat).mean().item<double>(), 0.25, 0.03);
  EXPECT_NEAR(factor.mean().item<double>(), 1, 0.03);
  EXPECT_FALSE(Dropout().pair_factor(z).defined());
}

TEST(SeededDraws, AlignmentRowsFollowTheModelsLimits) {
  const SeededDraws capped(Random(3), {.msa_min_rows = 20, .msa_max_rows = 20});
  EXPECT_TRUE(at::equal(std::get<0>(capped.msa_rows(0, 7).sort()), at::arange(7)));
  EXPECT_EQ(capped.msa_rows(0, 500).numel(), 20);
  std::set<int64_t> depths;
  for (int cycle = 0; cycle < 100; ++cycle)
    depths.insert(SeededDraws(Random(3), {}).msa_rows(cycle, 4).numel());
  EXPECT_EQ(depths, (std::set<int64_t>{1, 2, 3, 4}));
}

}  // namespace
}  // namespace stemloop::fold
