#include "core/random.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include <gtest/gtest.h>

namespace stemloop {
namespace {

// Five standard deviations of a binomial count.
void expect_share(int64_t count, int64_t total, double probability) {
  const double mean = static_cast<double>(total) * probability;
  EXPECT_NEAR(static_cast<double>(count), mean, 5 * std::sqrt(mean * (1 - probability)));
}

TEST(Random, ForksDependOnTheNameAndNotThePosition) {
  Random used(7);
  used.bits();
  EXPECT_EQ(used.fork("noise").bits(), Random(7).fork("noise").bits());
}

TEST(Random, EverySeedAndPathHasItsOwnStream) {
  std::set<uint64_t> draws;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    draws.insert(Random(seed).bits());
    for (uint64_t a = 0; a < 20; ++a) {
      draws.insert(Random(seed).fork(a).bits());
      for (uint64_t b = 0; b < 20; ++b) draws.insert(Random(seed).fork(a).fork(b).bits());
    }
  }
  EXPECT_EQ(draws.size(), 20 + 400 + 8000);
}

TEST(Random, NormalsFollowTheBellCurveIntoBothTails) {
  std::vector<float> values(4'000'000);
  Random(1).fill_normal(values);
  for (const double x : {-4.2, -3.7, -3.0, -1.0, -0.1, 0.0, 0.1, 0.5, 2.0, 3.5, 3.7, 4.2}) {
    SCOPED_TRACE(x);
    expect_share(std::ranges::count_if(values, [&](float value) { return value > x; }),
                 std::ssize(values), std::erfc(x / std::numbers::sqrt2) / 2);
  }
}

TEST(Random, FillingDrawsWhatSingleCallsDraw) {
  std::vector<float> values(1000);
  Random(2).fill_normal(values);
  Random single(2);
  for (const float value : values) ASSERT_EQ(value, static_cast<float>(single.normal()));
}

TEST(Random, PermutationsAreEquallyLikely) {
  constexpr int kDraws = 24'000;
  Random random(3);
  std::map<std::vector<int64_t>, int> counts;
  for (int i = 0; i < kDraws; ++i) ++counts[random.permutation(4)];
  EXPECT_EQ(counts.size(), 24);
  for (const auto& [order, count] : counts) expect_share(count, kDraws, 1.0 / 24);
}

TEST(Random, RotationsAreProperAndUniform) {
  constexpr int kDraws = 20'000;
  Random random(4);
  std::array<int, 9> above_half{};
  for (int draw = 0; draw < kDraws; ++draw) {
    const std::array<float, 9> r = random.rotation();
    // Two orthonormal rows and their cross product, up to float32 rounding.
    ASSERT_NEAR(std::hypot(r[0], r[1], r[2]), 1, 1e-5);
    ASSERT_NEAR(std::hypot(r[3], r[4], r[5]), 1, 1e-5);
    ASSERT_NEAR(r[0] * r[3] + r[1] * r[4] + r[2] * r[5], 0, 1e-5);
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const int k = (i + 2) % 3;
      ASSERT_NEAR(r[6 + i], r[j] * r[3 + k] - r[k] * r[3 + j], 1e-5);
    }
    for (int i = 0; i < 9; ++i) above_half[i] += r[i] > 0.5F ? 1 : 0;
  }
  // Each coordinate of a uniform direction is uniform on [-1, 1].
  for (const int count : above_half) expect_share(count, kDraws, 0.25);
}

}  // namespace
}  // namespace stemloop
