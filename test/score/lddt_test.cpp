#include "score/lddt.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace stemloop::score {
namespace {

TEST(Lddt, CountsNearPairsOfDifferentResiduesByHand) {
  // The first two atoms share a residue, and the last is beyond 15 A of all others.
  const std::vector<mol::Point> native{{0, 0, 0}, {1, 0, 0}, {5, 0, 0}, {-4, 0, 0}, {0, 30, 0}};
  const std::vector<mol::Point> model{{0, 0, 0}, {1.7F, 0, 0}, {5, 0, 0}, {-7, 0, 0}, {0, 0, 0}};
  const Lddt result = lddt(model, native, std::vector{0, 0, 1, 2, 3}, 4);
  // Errors: 0 and 0.7 between residues 0 and 1, 3 and 3.7 between 0 and 2, 3 between 1 and 2.
  EXPECT_DOUBLE_EQ(result.overall, (4 + 3 + 1 + 1 + 1) / 20.0);
  EXPECT_DOUBLE_EQ(result.by_residue[0], (4 + 3 + 1 + 1) / 16.0);
  EXPECT_DOUBLE_EQ(result.by_residue[1], (4 + 3 + 1) / 12.0);
  EXPECT_DOUBLE_EQ(result.by_residue[2], 3 / 12.0);
  EXPECT_TRUE(std::isnan(result.by_residue[3]));
}

}  // namespace
}  // namespace stemloop::score
