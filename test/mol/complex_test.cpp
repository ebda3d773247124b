#include "mol/complex.hpp"

#include <gmock/gmock.h>

#include "mol/jobs.hpp"
#include "support/errors.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;
using test::build;
using test::contains;
using test::error_from;
using test::ligand;
using test::polymer;
using test::rna;
using testing::ElementsAre;
using testing::IsEmpty;

std::string names(const Complex& complex, const auto& atoms) {
  std::string text;
  for (const int atom : atoms) text += (text.empty() ? "" : " ") + complex.atoms[atom].name;
  return text;
}

bool has_atom(const Complex& complex, int residue, const char* name) {
  return find_atom(complex, complex.residues[residue], name) >= 0;
}

// For each symmetry, the atoms that it moves.
std::vector<std::string> moved_atoms(const Complex& complex, int index) {
  const Residue& residue = complex.residues[index];
  std::vector<std::string> moved;
  for (const std::vector<int>& order : residue.symmetries) {
    std::vector<int> atoms;
    for (int offset = 0; offset < residue.atom_count; ++offset) {
      if (order[offset] != offset) atoms.push_back(residue.first_atom + offset);
    }
    moved.push_back(names(complex, atoms));
  }
  return moved;
}

TEST(Complex, OnlyTheEndsOfAChainKeepTheirLeavingAtoms) {
  const Complex complex = build({rna("GC"), polymer(Molecule::kProtein, "AG", {"B"})});
  ASSERT_EQ(complex.tokens.size(), 4U);
  EXPECT_EQ(complex.residues[0].atom_count, 24);  // GMP is C10 N5 O8 P.
  EXPECT_EQ(complex.residues[1].atom_count, 20);  // CMP is C9 N3 O8 P, less OP3.
  EXPECT_EQ(complex.atoms[24].name, "P");
  EXPECT_EQ(complex.atoms[24].slot, 1);
  EXPECT_FALSE(has_atom(complex, 2, "OXT"));
  EXPECT_TRUE(has_atom(complex, 3, "OXT"));
  EXPECT_THAT(complex.token_bonds, IsEmpty());
}

TEST(Complex, StandardTokensNameTheirRepresentativeAtoms) {
  const Complex complex = build({rna("AUN"), polymer(Molecule::kProtein, "GS", {"B"})});
  std::vector<int> centres;
  std::vector<int> distogram;
  std::vector<int> types;
  for (const Token& token : complex.tokens) {
    centres.push_back(token.centre_atom);
    distogram.push_back(token.distogram_atom);
    types.push_back(complex.residues[token.residue].type);
  }
  EXPECT_EQ(names(complex, centres), "C1' C1' C1' CA CA");
  EXPECT_EQ(names(complex, distogram), "C4 C2 C1' CA CB");
  EXPECT_THAT(types, ElementsAre(21, 24, 25, 7, 15));
  EXPECT_EQ(names(complex, complex.tokens[0].frame), "C1' C3' C4'");
  EXPECT_EQ(names(complex, complex.tokens[4].frame), "N CA C");
}

TEST(Complex, AModifiedResidueIsOneTokenPerAtomOfItsParentsType) {
  const Complex complex = build({rna("GUC", "A", {{2, "PSU"}})});
  EXPECT_EQ(complex.tokens.size(), 22U);
  EXPECT_EQ(complex.residues[1].type, 24);
  EXPECT_EQ(complex.token_bonds.size(), 21U);  // 20 atoms in two rings; no backbone link.
}

TEST(Complex, SelenomethionineBecomesMethionine) {
  const Complex complex = build({polymer(Molecule::kProtein, "MG", {"A"}, {{1, "MSE"}})});
  ASSERT_EQ(complex.tokens.size(), 2U);
  const Atom& sulfur = complex.atoms.at(find_atom(complex, complex.residues[0], "SD"));
  EXPECT_EQ(sulfur.element, 16);
  EXPECT_EQ(sulfur.slot, 6);  // N CA C O CB CG SD
}

TEST(Complex, AnAminoAcidGivenAsALigandIsALigand) {
  const Complex complex = build({ligand({"ARG"}, "A")});
  EXPECT_EQ(complex.tokens.size(), 12U);
  EXPECT_EQ(complex.residues[0].type, 20);
}

TEST(Complex, OneAtomTokensTakeFramesFromTheirNearestAtoms) {
  Complex complex = build({ligand({"ACT"}, "A"), ligand({"MG"}, "B")});
  EXPECT_EQ(names(complex, complex.tokens[1].frame), "C O OXT");
  EXPECT_TRUE(complex.tokens[1].has_frame);
  EXPECT_THAT(complex.tokens[4].frame, ElementsAre(-1, 4, -1));
  EXPECT_FALSE(complex.tokens[4].has_frame);

  const std::vector<Point> bent_line = {{0, 0, 0}, {1, 0, 0}, {-1.1, 0, 0}, {1, 1.2, 0}, {}};
  choose_frames(complex, bent_line);
  EXPECT_FALSE(complex.tokens[0].has_frame);
  EXPECT_THAT(complex.tokens[1].frame, ElementsAre(0, 1, 3));
  EXPECT_TRUE(complex.tokens[1].has_frame);
}

TEST(Complex, OnlyGenerationTwoSeesBondsBetweenDistantResidues) {
  const std::vector<seq::CovalentBond> circle = {{{"A", 3, "O3'"}, {"A", 1, "P"}}};
  EXPECT_THAT(build({rna("GCA")}, circle, 1).token_bonds, IsEmpty());
  const Complex complex = build({rna("GCA")}, circle, 2);
  EXPECT_THAT(complex.token_bonds, ElementsAre(IndexPair{0, 2}));
  EXPECT_FALSE(has_atom(complex, 0, "OP3"));
  EXPECT_EQ(names(complex, complex.declared_bonds.at(0)), "P O3'");
}

TEST(Complex, BondsToIonsAreNotLigandPolymerBonds) {
  const Complex complex =
      build({rna("GC"), ligand({"ACT"}, "B"), ligand({"MG"}, "C")},
            {{{"B", 1, "CH3"}, {"A", 2, "O2'"}}, {{"A", 2, "OP1"}, {"C", 1, "MG"}}});
  ASSERT_EQ(complex.ligand_polymer_bonds.size(), 1U);
  EXPECT_EQ(names(complex, complex.ligand_polymer_bonds[0]), "O2' CH3");
  EXPECT_THAT(complex.token_bonds, testing::IsSupersetOf({IndexPair{1, 5}, IndexPair{1, 6}}));
  EXPECT_THAT(moved_atoms(complex, 1), IsEmpty());  // The bond tells OP1 from OP2.
}

TEST(Complex, SymmetriesAreTheChemicallyEquivalentAtoms) {
  const Complex complex = build({rna("GC"), polymer(Molecule::kProtein, "DFNA", {"B"}),
                                 ligand({"SO4"}, "C"), ligand({"NCO"}, "D")});
  EXPECT_EQ(complex.residues[0].symmetries.size(), 5U);  // 3! orders of OP1, OP2 and OP3.
  EXPECT_THAT(moved_atoms(complex, 1), ElementsAre("OP1 OP2"));
  EXPECT_THAT(moved_atoms(complex, 2), ElementsAre("OD1 OD2"));
  EXPECT_THAT(moved_atoms(complex, 3), ElementsAre("CD1 CD2 CE1 CE2"));
  EXPECT_THAT(moved_atoms(complex, 4), IsEmpty());
  EXPECT_THAT(moved_atoms(complex, 5), ElementsAre("O OXT"));
  EXPECT_EQ(complex.residues[6].symmetries.size(), 23U);
  EXPECT_EQ(complex.residues[7].symmetries.size(), 719U);
}

TEST(Complex, ImpossibleBondsAndModificationsAreNamed) {
  const auto bond_error = [](const seq::AtomAddress& address) {
    return error_from([&] { build({rna("GC")}, {{{"A", 1, "O2'"}, address}}); });
  };
  EXPECT_TRUE(contains(bond_error({"A", 3, "P"}), "jobs.json: job: a bond names position 3"));
  EXPECT_TRUE(contains(bond_error({"A", 2, "N9"}), "N9 of C 2 of chain A, whose heavy atoms are"));
  EXPECT_TRUE(contains(bond_error({"A", 2, "OP3"}), "which leaves"));
  EXPECT_TRUE(contains(bond_error({"A", 1, "O2'"}), "to itself"));
  EXPECT_TRUE(contains(error_from([] { build({rna("GC", "A", {{3, "PSU"}})}); }), "1 to 2"));
}

}  // namespace
}  // namespace stemloop::mol
