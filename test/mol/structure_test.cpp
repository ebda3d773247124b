#include "mol/structure.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "io/table.hpp"
#include "mol/structure_file.hpp"
#include "score/example_edits.hpp"
#include "support/errors.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;
using test::contains;
using test::edited_example;
using test::PdbAtom;

constexpr std::string_view kSequence = "GAGUUCACCGAGGCCACGCGGAGUACGAUCGAGGGUACAGUGAAUU";

Structure parse(const std::string& text, Detail detail = Detail::kFull) {
  const test::Scratch scratch;
  return read_structure(scratch.write("input", text), detail);
}

std::string refusal(const std::string& text) {
  return test::error_from([&] { parse(text); });
}

// Everything about the polymers but the order of atoms in a residue.
std::string describe(const Structure& structure) {
  std::string text;
  for (const StructureChain& chain : structure.chains) {
    text += cat("chain ", chain.id, ' ', chain.full_sequence, '\n');
    for (StructureResidue residue : chain.residues) {
      text += cat(residue.component, residue.number, residue.parent, residue.position);
      std::ranges::sort(residue.atoms, {}, &StructureAtom::name);
      for (const StructureAtom& atom : residue.atoms) {
        text += cat(' ', atom.name, ':', atom.element, ':', atom.position[0]);
      }
      text += '\n';
    }
  }
  return text;
}

std::string minimal_cif(const std::string& extra, const std::string& x = "1.5") {
  return "# written by hand\ndata_x\n" + extra +
         "loop_\n_atom_site.label_atom_id\n_atom_site.label_comp_id\n_atom_site.label_asym_id\n"
         "_atom_site.label_seq_id\n_atom_site.auth_asym_id\n"
         "_atom_site.Cartn_x\n_atom_site.Cartn_y\n_atom_site.Cartn_z\n"
         "\"C1'\" G A 1 X 0 0 0\n\"C1'\" C A 2 X " +
         x + " 5 0\n";
}

TEST(Structure, ReadsTheExample) {
  const Structure structure = read_structure(test::example_path());
  ASSERT_EQ(structure.chains.size(), 1U);
  EXPECT_EQ(structure.chains[0].observed_sequence(), kSequence);
  EXPECT_EQ(structure.chains[0].residues[0].atoms.size(), 23U);  // Guanosine with its phosphate.
  EXPECT_EQ(structure.resolution, 2.7);
}

TEST(Structure, OldNamesAndHydrogensChangeNothing) {
  const std::string clean = describe(parse(edited_example()));
  const std::map<std::string, std::string> charmm{
      {"A", "ADE"}, {"C", "CYT"}, {"G", "GUA"}, {"U", "URA"}};
  EXPECT_EQ(clean, describe(parse(edited_example([&](PdbAtom& atom) {
              atom.component = charmm.at(atom.component);
              std::ranges::replace(atom.name, '\'', '*');
              if (atom.name.starts_with("OP")) atom.name = cat('O', atom.name[2], 'P');
            }))));
  const PdbAtom hydrogen{.record = "ATOM", .name = "H1'", .component = "RU3", .number = 46};
  EXPECT_EQ(clean, describe(parse(edited_example([](PdbAtom& atom) {
                                    atom.component =
                                        cat('R', atom.component, atom.number == 46 ? "3" : "");
                                  }) +
                                  hydrogen.line())));
}

TEST(Structure, LineEndsAndAtomOrderChangeNothing) {
  const std::string clean = describe(parse(edited_example()));
  for (const std::string end : {"\r\n", "\r", "\n\n"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char letter : edited_example())
      text += letter == '\n' ? end : std::string(1, letter);
    EXPECT_EQ(clean, describe(parse(text)));
  }
  std::string reversed;
  edited_example([&](PdbAtom& atom) { reversed.insert(0, atom.line()); });
  EXPECT_EQ(clean, describe(parse(reversed)));
}

TEST(Structure, KeepsTheMostOccupiedConformerOnce) {
  for (const double second : {0.3, 0.5, 0.7}) {
    std::string text;
    edited_example([&](PdbAtom& atom) {
      if (atom.number == 5) {
        PdbAtom other = atom;
        other.altloc = 'A';
        other.occupancy = 1 - second;
        other.x = -1;
        text += other.line();
        atom.altloc = 'B';
        atom.occupancy = second;
        atom.x = -2;
      }
      text += atom.line();
    });
    const StructureChain chain = parse(text).chains.at(0);
    EXPECT_EQ(chain.observed_sequence(), kSequence);
    EXPECT_EQ(chain.residues[4].atoms.size(), 20U);
    for (const StructureAtom& atom : chain.residues[4].atoms) {
      EXPECT_EQ(atom.position[0], second > 0.5 ? -2 : -1);
    }
  }
}

TEST(Structure, KeepsModifiedResiduesAndSetsLigandsApart) {
  const std::map<int, std::string> renamed{{1, "ZZG"}, {4, "PSU"}, {7, "ZZX"}};
  const std::string polymer = edited_example([&](PdbAtom& atom) {
    if (renamed.contains(atom.number)) {
      atom.component = renamed.at(atom.number);
      atom.record = "HETATM";
    }
    atom.number -= 2;
  });
  const std::string nucleotide_ligand = edited_example([](PdbAtom& atom) {
    atom.keep = atom.number == 20;
    atom.record = "HETATM";
    atom.number = 101;
  });
  const PdbAtom water{.record = "HETATM", .name = "O", .component = "HOH", .number = 102};
  const std::string text =
      "MODRES 1XJR ZZX A    5    C\n" + polymer + nucleotide_ligand + water.line();
  for (const Detail detail : {Detail::kFull, Detail::kTrace}) {
    const Structure structure = parse(text, detail);
    const StructureChain& chain = structure.chains.at(0);
    // The first parent comes from the atoms, the second from gemmi's table, the third from MODRES.
    EXPECT_EQ(chain.observed_sequence(), cat("GAGUUCC", kSequence.substr(7)));
    EXPECT_EQ(chain.residues[0].number, -1);
    EXPECT_EQ(std::ranges::count(chain.residues, true, &StructureResidue::modified), 3);
    EXPECT_EQ(structure.ligands.size(), 1U);
    EXPECT_EQ(structure.waters, 1);
  }
}

TEST(Structure, PlacesResiduesInTheStatedSequence) {
  const std::string atoms = edited_example([](PdbAtom& atom) {
    atom.keep = atom.number >= 10 && atom.number <= 16 && atom.number != 12;  // G A . G C C A
  });
  const StructureChain chain =
      parse("SEQRES   1 A    9    U   G   A   G   G   C   C   A   U\n" + atoms).chains.at(0);
  EXPECT_EQ(chain.full_sequence, "UGAGGCCAU");
  std::vector<int> positions;
  positions.reserve(chain.residues.size());
  for (const StructureResidue& residue : chain.residues) positions.push_back(residue.position);
  EXPECT_EQ(positions, (std::vector{2, 3, 5, 6, 7, 8}));

  const Structure wrong = parse("SEQRES   1 A    3    U   U   U\n" + atoms);
  EXPECT_EQ(wrong.chains.at(0).full_sequence, "");
  EXPECT_EQ(wrong.warnings.size(), 1U);
}

TEST(Structure, SeparatesStrandsAndModels) {
  const std::string first = edited_example();
  const std::string second = edited_example([](PdbAtom& atom) { atom.x += 50; });
  EXPECT_EQ(parse(first + "TER\n" + second).chains.size(), 2U);
  EXPECT_TRUE(contains(refusal(first + second), "give each strand its own chain id"));
  const Structure ensemble = parse("MODEL 1\n" + first + "ENDMDL\nMODEL 2\n" + second + "END\n");
  EXPECT_EQ(ensemble.models, 2);
  EXPECT_EQ(describe(ensemble), describe(parse(first)));
}

TEST(Structure, KnowsDnaByItsOldNames) {
  const Structure structure = parse(edited_example([](PdbAtom& atom) {
    atom.keep = atom.name != "O2'";
    if (atom.component == "U") atom.component = "T";
  }));
  EXPECT_EQ(structure.chains.at(0).molecule, Molecule::kDna);
  EXPECT_EQ(structure.chains[0].residues[0].component, "DG");
}

TEST(Structure, ReadsTouchingColumns) {
  const Structure structure = parse("ATOM  99999  C1'   G A9999    -123.456-234.567-345.678\n");
  EXPECT_EQ(structure.chains.at(0).residues[0].atoms.at(0).position,
            (Point{-123.456F, -234.567F, -345.678F}));
}

TEST(Structure, ReadsASparseMmcifDespiteMalformedCategories) {
  const Structure structure = parse(minimal_cif("__exptl.method NMR\n__refine.ls_d_res_high 2\n"));
  const StructureChain& chain = structure.chains.at(0);
  EXPECT_EQ(cat(chain.id, chain.label_id, chain.observed_sequence(), chain.residues[1].number),
            "XAGC2");
  EXPECT_EQ(structure.warnings.size(), 1U);
}

TEST(Structure, MmcifAndPdbAgree) {
  const StructureFile file = load_structure_file(test::example_path());
  EXPECT_EQ(describe(parse(moved_structure(file, {}, CoordinateFormat::kMmcif))),
            describe(parse(file.text)));
  EXPECT_TRUE(contains(test::error_from([&] {
                         moved_structure(file, {.translation = {-2000, 0, 0}},
                                         CoordinateFormat::kPdb);
                       }),
                       ".cif"));
}

TEST(Structure, RefusesDamagedFiles) {
  const std::string text = edited_example();
  EXPECT_TRUE(contains(refusal("\n"), "input: the file is empty"));
  EXPECT_TRUE(contains(refusal(">s2m\nGAGUUC\n"), "expected a PDB or mmCIF"));
  EXPECT_TRUE(contains(refusal(text.substr(0, 100)), "line 2: the atom record ends"));
  for (const std::string field : {"  12,345", "     nan", "********", "        "}) {
    EXPECT_TRUE(
        contains(refusal(std::string(text).replace(38, 8, field)), "line 1: columns 39-46"));
  }
  EXPECT_TRUE(contains(refusal("data_x\n"), "_atom_site"));
  EXPECT_TRUE(contains(refusal(minimal_cif("", "?")), "row 2 of _atom_site"));
  EXPECT_TRUE(contains(refusal(minimal_cif("", "")), "not valid mmCIF"));
}

Structure read_entry(const std::string& name) {
  return read_structure(test::shared_path("data/rna3d/entries/" + name + ".gz"));
}

TEST(Structure, BothFormatsOfAnEntryAgree) {
  SKIP_WITHOUT_SHARED("data/rna3d/entries");
  for (const std::string id : {"1EHZ", "1A9N", "2X1F", "1FIR"}) {
    SCOPED_TRACE(id);
    const Structure pdb = read_entry(id + ".pdb");
    const Structure cif = read_entry(id + ".cif");
    EXPECT_EQ(describe(pdb), describe(cif));
    EXPECT_EQ(pdb.ligands.size(), cif.ligands.size());
    EXPECT_EQ(pdb.waters, cif.waters);
  }
}

TEST(Structure, CountsTheNucleotidesOfAwkwardEntries) {
  SKIP_WITHOUT_SHARED("data/rna3d/entries");
  // As Biotite counts them, less 1A34's free UMP and plus the linker in 3CQS's SEQRES.
  const std::map<std::string, std::string> expected{
      {"124D.cif", "A8 B8"},   {"1A34.cif", "B10 C10"},
      {"1A9N.cif", "Q24 R24"}, {"1AFX.pdb", "A12"},
      {"1DNO.pdb", "A10 B10"}, {"1E95.cif", "A36"},
      {"1EHZ.cif", "A76"},     {"1EHZ_old_names.pdb", "A76"},
      {"1FIR.cif", "A76"},     {"1GID_old_names.pdb", "A158 B158"},
      {"1GSG.pdb", "T75"},     {"1HMH.pdb", "A34 B13 C34 D13 E34 F13"},
      {"1H3E.pdb", "B84"},     {"354D_old_names.pdb", "A12 B12"},
      {"2X1F.cif", "B2"},      {"3CQS.pdb", "A13 B30 C19"},
      {"3TUP.cif", "T74"},     {"488D.pdb", "A16 B20 C5 D25"},
      {"4P5J.cif", "A84"},     {"6B19.cif", "C19 D19"},
      {"8BTK_B7.cif", "B7119"}};
  for (const auto& [name, counts] : expected) {
    std::string found;
    for (const StructureChain& chain : read_entry(name).chains) {
      if (chain.molecule != Molecule::kProtein) found += cat(chain.id, chain.residues.size(), ' ');
    }
    EXPECT_EQ(found, counts + ' ') << name;
  }
}

TEST(Structure, AgreesWithTheTrainingIndexOnModifiedChains) {
  SKIP_WITHOUT_SHARED("data/rna3d/train");
  const std::string folder = test::shared_path("data/rna3d/train/");
  for (const auto& row : io::read_table(folder + "index.tsv", {"file", "modified", "sequence"})) {
    if (row.cells[1] == "0") continue;
    std::string found = read_structure(folder + row.cells[0]).chains.at(0).observed_sequence();
    std::ranges::replace(found, 'T', 'U');
    // The index has N wherever no parent is declared, even if the atoms show one.
    EXPECT_TRUE(std::ranges::equal(found, row.cells[2], [](char ours, char listed) {
      return ours == listed || listed == 'N';
    })) << row.cells[0];
  }
}

}  // namespace
}  // namespace stemloop::mol
