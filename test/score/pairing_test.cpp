#include "score/pairing.hpp"

#include <gtest/gtest.h>

#include <string>

namespace stemloop::score {
namespace {

// Consecutively numbered; a slash marks a break in the backbone.
std::vector<TraceResidue> chain(const std::string& letters, int first_number = 1) {
  std::vector<TraceResidue> residues;
  for (size_t i = 0; i < letters.size(); ++i) {
    if (letters[i] == '/') continue;
    residues.push_back({.number = first_number++,
                        .base = letters[i],
                        .after_break = i > 0 && letters[i - 1] == '/'});
  }
  return residues;
}

// The model's sequence with a dot for each unpaired residue.
std::string paired_part(const std::string& model, const std::string& native, int first_number = 1) {
  std::string shown(model.size(), '.');
  for (const auto pair : pair_residues(chain(model), chain(native, first_number)).pairs) {
    shown[pair.model] = model[pair.model];
  }
  return shown;
}

TEST(Pairing, FollowsTheSequenceWhenNumbersAreShifted) {
  EXPECT_EQ(paired_part("GGACUUCGGUCCAUGC", "ACUUCGGUCCAU", -7), "..ACUUCGGUCCAU..");
}

TEST(Pairing, PutsMissingResiduesWhereTheBackboneIsBroken) {
  const std::string model = "GCUGCCAAAAAAGUCGUG";
  EXPECT_EQ(paired_part(model, "GCUGCCA/AAGUCGUG"), "GCUGCCA...AAGUCGUG");
  EXPECT_EQ(paired_part(model, "GCUGCCAAA/GUCGUG"), "GCUGCCAAA...GUCGUG");
}

TEST(Pairing, SkipsResiduesThatTheModelLacks) {
  const Pairing pairing =
      pair_residues(chain("GCUGCCAUGGACUAGUCGUGAC"), chain("GCUGCCAUGGACCCUUUAGUCGUGAC"));
  EXPECT_EQ(pairing.matches(), 22);
  EXPECT_EQ(pairing.pairs.back().native, 25);
}

TEST(Pairing, KeepsAMutationPaired) {
  for (const int first_number : {1, 101}) {
    const Pairing pairing =
        pair_residues(chain("GGACUUCGGUCCAUGC"), chain("GGACUACGGUCCAUGC", first_number));
    EXPECT_EQ(pairing.pairs.size(), 16U);
    EXPECT_EQ(pairing.mismatches, 1);
  }
}

TEST(Pairing, TrustsNumbersInARepeat) {
  EXPECT_EQ(paired_part("AAAAAAAAAA", "AAAAA", 4), "...AAAAA..");
}

TEST(Pairing, FallsBackOnNumbersForUnrelatedSequences) {
  const Pairing pairing = pair_residues(chain("GGACUUCGGUCCAUGC"), chain("UAUGCAAUACAGUGAA"));
  EXPECT_EQ(pairing.pairs.size(), 16U);
  EXPECT_TRUE(pairing.same_numbers);
  EXPECT_FALSE(pairing.related);
}

}  // namespace
}  // namespace stemloop::score
