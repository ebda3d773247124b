#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "pipeline/fold_batches.hpp"
#include "pipeline/fold_comparison.hpp"
#include "support/errors.hpp"

namespace stemloop::pipeline {
namespace {

std::vector<data::Entry> clusters_of(const std::vector<int>& sizes) {
  std::vector<data::Entry> entries;
  for (int cluster = 0; cluster < std::ssize(sizes); ++cluster) {
    for (int i = 0; i < sizes[cluster]; ++i) {
      entries.push_back({.name = cat("entry", entries.size()),
                         .sequences = {"GGACUUCGGUCC"},
                         .tokens = 12,
                         .cluster = cluster});
    }
  }
  return entries;
}

std::set<int> clusters_in(const std::vector<data::Entry>& entries, const EntryIndices& indices) {
  std::set<int> clusters;
  for (const size_t index : indices) clusters.insert(entries[index].cluster);
  return clusters;
}

TEST(Split, HoldsOutWholeClustersButNeverTheMainOne) {
  const auto entries = clusters_of({20, 3, 3, 2, 2, 2, 2, 2, 2, 2});
  std::set<int> earlier;
  for (const double share : {0.1, 0.2, 0.5, 0.99}) {
    const Split split = split_entries(entries, {}, share);
    const std::set<int> held = clusters_in(entries, split.held_out);
    EXPECT_EQ(std::ssize(held), std::min(9L, std::lround(10 * share)));
    EXPECT_EQ(held.size() + clusters_in(entries, split.training).size(), 10);
    EXPECT_EQ(split.held_out.size() + split.training.size(), entries.size());
    EXPECT_FALSE(held.contains(0));
    EXPECT_TRUE(std::ranges::includes(held, earlier));
    earlier = held;
  }
  EXPECT_TRUE(split_entries(clusters_of({4}), {}, 0.9).held_out.empty());
}

TEST(Split, ValidationCoversClustersBeforeItRepeatsOne) {
  auto entries = clusters_of({6, 1, 1, 1});
  entries.back().tokens = 500;
  EntryIndices all(entries.size());
  std::iota(all.begin(), all.end(), 0);
  const EntryIndices chosen = choose_validation_targets(entries, all, {.targets = 3});
  EXPECT_EQ(clusters_in(entries, chosen), (std::set{0, 1, 2}));
}

TEST(EntrySampler, WeighsClustersOrEntriesEqually) {
  const auto entries = clusters_of({9, 1});
  EntryIndices all(entries.size());
  std::iota(all.begin(), all.end(), 0);
  const auto share_with_last = [&](bool by_cluster, int targets) {
    const EntrySampler sampler(entries, all, by_cluster, {.targets = targets});
    double count = 0;
    for (uint64_t seed = 0; seed < 4000; ++seed) {
      count += static_cast<double>(std::ranges::count(sampler.draw(Random(seed)), 9));
    }
    return count / 4000;
  };
  // Standard errors are under 0.008.
  EXPECT_NEAR(share_with_last(true, 1), 0.5, 0.03);
  EXPECT_NEAR(share_with_last(false, 1), 0.1, 0.03);
  EXPECT_NEAR(share_with_last(true, 2), 0.5 + (0.5 / (1 + (8.0 / 9))), 0.03);
}

TEST(Comparison, JudgesByClustersNotByTheirCopies) {
  const auto target = [](int cluster, double gain) {
    return ComparedTarget{"a",
                          cluster,
                          {.tm_score = 0.5, .lddt = 0.5, .plddt_error = 0.5},
                          {.tm_score = 0.5 + gain, .lddt = 0.5, .plddt_error = 0.5 + gain}};
  };
  const std::string clear = comparison_table({target(0, 0.1), target(1, 0.11), target(2, 0.12)});
  // 0.11, and 4.303 standard errors of 0.01 / sqrt(3).
  EXPECT_TRUE(
      test::contains(clear, "tm_score\t3\t0.5000\t0.6100\t0.1100\t0.0852\t0.1348\tbetter\n"));
  EXPECT_TRUE(test::contains(clear, "\tunchanged\nplddt_error"));
  EXPECT_TRUE(clear.ends_with("\tworse\n"));
  EXPECT_TRUE(comparison_table({target(0, 0.1), target(0, 0.11), target(0, 0.12)})
                  .ends_with("too few clusters to tell\n"));
  EXPECT_TRUE(comparison_table({target(0, 0.1), target(1, 0.02)}).ends_with("no clear change\n"));
}

}  // namespace
}  // namespace stemloop::pipeline
