#include <gmock/gmock.h>

#include <set>

#include "data/example.hpp"
#include "mol/jobs.hpp"

namespace stemloop::data {
namespace {

using test::build;
using test::ligand;
using test::rna;
using testing::ElementsAre;

// Every atom of token t is at (t, 0, 0).
Example along_a_line(const mol::Complex& complex) {
  Example example{.complex = complex};
  for (const mol::Atom& atom : complex.atoms) {
    example.positions.push_back({static_cast<float>(atom.token), 0, 0});
  }
  example.resolved.assign(complex.atoms.size(), 1);
  return example;
}

TEST(Crop, ContiguousTakesOneStretchOfEachChain) {
  const Example example = along_a_line(build({rna("GGGGGGGGGG"), rna("CCCCCC", "B")}));
  Random random(1);
  std::set<int> seen;
  for (int trial = 0; trial < 200; ++trial) {
    const int size = 1 + (trial % 18);
    const std::vector<int> crop = contiguous_crop(example, size, random);
    ASSERT_EQ(std::ssize(crop), std::min(size, 16));
    for (size_t index = 1; index < crop.size(); ++index) {
      const bool next_chain = crop[index - 1] < 10 && crop[index] >= 10;
      EXPECT_TRUE(next_chain || crop[index] == crop[index - 1] + 1);
    }
    if (size < 4) seen.insert(crop.begin(), crop.end());
  }
  EXPECT_GT(seen.size(), 13U);
}

TEST(Crop, SpatialTakesTheNearestResolvedTokens) {
  // Two strands side by side, 100 angstroms between rungs; the last token is unresolved.
  Example example = along_a_line(build({rna("GGG"), rna("CCCA", "B")}));
  for (int token = 0; token < 7; ++token) {
    const int centre = example.complex.tokens[token].centre_atom;
    example.positions[centre] = {100.0F * static_cast<float>(token % 3), token < 3 ? 0.0F : 9, 0};
    example.resolved[centre] = token < 6 ? 1 : 0;
  }
  Random random(2);
  std::set<std::vector<int>> crops;
  for (int trial = 0; trial < 50; ++trial) crops.insert(spatial_crop(example, 2, random));
  EXPECT_THAT(crops, ElementsAre(ElementsAre(0, 3), ElementsAre(1, 4), ElementsAre(2, 5)));
  EXPECT_THAT(spatial_crop(example, 6, random), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Crop, SelectionRenumbersWhatSurvives) {
  // Tokens 3-6 are acetate's C, O, OXT and CH3.
  const Example whole =
      along_a_line(build({rna("GCA"), ligand({"ACT"}, "B")}, {{{"A", 2, "O2'"}, {"B", 1, "CH3"}}}));
  const Example example = select_tokens(whole, {1, 3, 6});
  const mol::Complex& part = example.complex;
  ASSERT_EQ(part.atoms.size(), 22U);
  EXPECT_EQ(part.residues[0].number, 2);
  EXPECT_EQ(part.residues[0].symmetries.size(), 1U);
  EXPECT_EQ(part.atoms[part.tokens[0].centre_atom].name, "C1'");
  EXPECT_TRUE(part.tokens[0].has_frame);
  EXPECT_EQ(example.positions[21][0], 6);
  EXPECT_THAT(part.token_bonds, ElementsAre(mol::IndexPair{0, 2}, mol::IndexPair{1, 2}));
  EXPECT_THAT(part.ligand_polymer_bonds, ElementsAre(mol::IndexPair{10, 21}));

  EXPECT_EQ(part.residues[1].atom_count, 2);
  EXPECT_TRUE(part.residues[1].symmetries.empty());
  EXPECT_FALSE(part.tokens[1].has_frame);
  EXPECT_NEAR(part.atoms[20].reference[0] + part.atoms[21].reference[0], 0, 1e-6);
}

}  // namespace
}  // namespace stemloop::data
