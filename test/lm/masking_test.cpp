#include "lm/masking.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "tiny_model.hpp"

namespace stemloop::lm {
namespace {

std::vector<std::string> corpus() {
  Random random(3);
  std::vector<std::string> sequences(60);
  for (std::string& sequence : sequences) {
    sequence = test::random_rna(10 + random.below(90), random);
    sequence[5] = 'N';
  }
  return sequences;
}

double count(const Tensor& flags) { return flags.sum().item<double>(); }

TEST(Masking, ExamplesAreUnpaddedPiecesOfTheCorpus) {
  const std::vector<std::string> sequences = corpus();
  const MaskingOptions options{.tokens = 2000, .lengths = 5, .crop = 50};
  const MaskedBatch batch = MaskedSampler(sequences).draw(options, Random(1), at::kCPU);
  const Tensor original = at::where(batch.targets == kNoTarget, batch.inputs.tokens, batch.targets);
  EXPECT_LE(original.numel(), 2000);
  EXPECT_GT(original.numel(), 2000 - (5 * 52));

  const auto* token = original.const_data_ptr<int64_t>();
  for (const lm::Run& run : batch.inputs.runs) {
    EXPECT_LE(run.length, 52);
    for (int64_t i = 0; i < run.count; ++i) {
      std::string text;
      for (int64_t k = 0; k < run.length; ++k) text += "__<>_AGCU_N"[*token++];
      ASSERT_TRUE(text.starts_with('<') && text.ends_with('>')) << text;
      EXPECT_TRUE(std::ranges::any_of(sequences, [&](const std::string& sequence) {
        return sequence.find(text.substr(1, text.size() - 2)) != std::string::npos;
      })) << text;
    }
  }
  EXPECT_EQ(token, original.const_data_ptr<int64_t>() + original.numel());
}

TEST(Masking, FollowsBertsShares) {
  const MaskedBatch batch = MaskedSampler(corpus()).draw({.tokens = 200000}, Random(1), at::kCPU);
  const Tensor tokens = batch.inputs.tokens;
  const Tensor chosen = batch.targets != kNoTarget;
  const double targets = count(chosen);
  EXPECT_EQ(batch.target_count, targets);
  EXPECT_EQ(count(chosen & ((batch.targets < 5) | (batch.targets > 8))), 0);
  // Each bound is about four standard errors.
  EXPECT_NEAR(targets / count(chosen | ((tokens >= 5) & (tokens <= 8))), 0.15, 0.004);
  EXPECT_NEAR(count(tokens == kMaskToken) / targets, 0.8, 0.01);
  EXPECT_NEAR(count(tokens == batch.targets) / targets, 0.1 + (0.1 / 4), 0.008);
}

TEST(Masking, TheLossIsTheMeanOverTargetsAlone) {
  const Tensor logits = at::tensor({0.5F, 0.5F, 0.9F, 0.1F, 0.75F, 0.25F}).view({3, 2}).log();
  MaskedBatch batch;
  batch.targets = to_device({0, kNoTarget, 1}, at::kCPU);
  batch.target_count = 2;
  EXPECT_NEAR(masked_loss(logits, batch).item<double>(), std::log(8.0) / 2, 1e-6);
}

}  // namespace
}  // namespace stemloop::lm
