#include "mol/token_alignment.hpp"

#include <gmock/gmock.h>

#include "mol/jobs.hpp"
#include "seq/alignment_reader.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;
using test::build;
using test::ligand;
using test::polymer;
using test::rna;
using testing::ElementsAre;

seq::Alignment alignment_of(const std::vector<std::string>& rows,
                            Molecule molecule = Molecule::kRna) {
  std::string text;
  for (const std::string& row : rows) text.append(">row\n").append(row).append("\n");
  return seq::read_alignment({"rows.a3m", text}, {.molecule = molecule});
}

// Amino acids in lower case, RNA in upper case, and types 26-30 as the digits 6, 7, 8, 9 and 0.
std::vector<std::string> spell(const TokenAlignment& aligned) {
  constexpr std::string_view kLetters = "arndcqeghilkmfpstwyvxAGCUN67890-";
  std::vector<std::string> rows(aligned.depth);
  const size_t tokens = aligned.deletion_mean.size();
  for (size_t cell = 0; cell < aligned.types.size(); ++cell) {
    rows[cell / tokens] += kLetters[aligned.types[cell]];
  }
  return rows;
}

Complex mixed_complex() {
  return build({rna("GCAUN"), rna("GG", "B"), polymer(Molecule::kDna, "AT", {"C"}),
                polymer(Molecule::kProtein, "K", {"D"}), ligand({"MG"}, "E")});
}

TEST(TokenAlignment, WithoutAlignmentsTheQueryIsOneRowOrTwo) {
  EXPECT_THAT(spell(align_tokens(mixed_complex(), {}, 1)), ElementsAre("GCAUNGG69kx"));
  EXPECT_THAT(spell(align_tokens(mixed_complex(), {}, 2)),
              ElementsAre("GCAUNGG69kx", "GCAUNGG69kx"));
}

TEST(TokenAlignment, GenerationOnePadsRnaAndShiftsTheOtherNucleotides) {
  const seq::Alignment rows = alignment_of({"GCAUN", "A-AUN", "-----"});
  EXPECT_THAT(spell(align_tokens(mixed_complex(), {&rows}, 1)),
              ElementsAre("GCAU9GGN8kx", "A-AU9--N8kx", "-------N8kx"));
}

TEST(TokenAlignment, GenerationTwoLeavesEmptyRowsOnlyToProteins) {
  const seq::Alignment rows = alignment_of({"GCAUN", "A-AUN", "-----"});
  const seq::Alignment too_short = alignment_of({"GG", "AA"});
  const TokenAlignment aligned = align_tokens(mixed_complex(), {&rows, &too_short}, 2);
  EXPECT_THAT(spell(aligned),
              ElementsAre("GCAUNGG69kx", "GCAUNGG69kx", "A-AUNGG69-x", "GCAUNGG69-x"));
  // The profile counts the three rows as given.
  EXPECT_FLOAT_EQ(aligned.profile[22], 1.0F / 3);
  EXPECT_FLOAT_EQ(aligned.profile[seq::kResidueTypes + seq::kGapType], 2.0F / 3);
}

TEST(TokenAlignment, DifferentProteinsDoNotRepeatTheQuery) {
  const Complex complex = build(
      {polymer(Molecule::kProtein, "ACDEF", {"A"}), polymer(Molecule::kProtein, "KK", {"B"})});
  const seq::Alignment rows = alignment_of({"ACDEF", "GCDE-"}, Molecule::kProtein);
  EXPECT_THAT(spell(align_tokens(complex, {&rows}, 2)), ElementsAre("acdefkk", "gcde---"));
}

TEST(TokenAlignment, AtomTokensShareAColumnWhoseInsertionsGenerationTwoClips) {
  const Complex complex = build({rna("GUCAA", "A", {{2, "PSU"}})});
  const seq::Alignment rows = alignment_of({"GUCAA", "A" + std::string(200, 'c') + "CCAA"});
  for (const int generation : {1, 2}) {
    const TokenAlignment aligned = align_tokens(complex, {&rows}, generation);
    EXPECT_EQ(spell(aligned).back(), "A" + std::string(20, 'C') + "CAA");
    const size_t last_row = (aligned.depth - 1) * complex.tokens.size();
    EXPECT_EQ(aligned.insertions[last_row + 20], generation == 1 ? 200 : 127);
    EXPECT_EQ(aligned.deletion_mean[20], 100);
  }
}

}  // namespace
}  // namespace stemloop::mol
