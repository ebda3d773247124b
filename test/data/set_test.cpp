#include <gmock/gmock.h>

#include <filesystem>

#include "core/log.hpp"
#include "data/make_set.hpp"
#include "data/record.hpp"
#include "data/structures.hpp"
#include "io/input.hpp"
#include "mol/component_reader.hpp"
#include "mol/component_writer.hpp"
#include "mol/dictionary.hpp"
#include "seq/alignment_file.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::data {
namespace {

using test::contains;
using testing::ElementsAre;

class Sets : public testing::Test {
 protected:
  void SetUp() override { log::configure("test", /*quiet=*/true); }
  void TearDown() override { log::configure("test", /*quiet=*/false); }

  TrainingSet make(SetRequest request = {}) {
    if (request.inputs.empty()) request.inputs = {scratch.path("in")};
    request.output = scratch.path("set");
    make_set(request);
    return {request.output, {}, 1};
  }

  // The rows as letters, with a digit for the insertions before a column.
  std::vector<std::string> aligned_rows(const std::string& structure, const std::string& a3m) {
    scratch.write("in/a.pdb", structure);
    const TrainingSet set = make({.alignments = {scratch.write("other_name.a3m", a3m)}});
    const seq::Alignment alignment =
        set.alignment(set.entries().at(0).sequences.at(0)).value_or(seq::Alignment{.query = "A"});
    std::vector<std::string> rows(alignment.depth());
    for (size_t cell = 0; cell < alignment.types.size(); ++cell) {
      std::string& row = rows[cell / alignment.query.size()];
      if (alignment.insertions[cell] > 0) row += std::to_string(alignment.insertions[cell]);
      row += std::string_view("AGCUNxxxxx-").at(alignment.types[cell] - 21);
    }
    return rows;
  }

  test::Scratch scratch;
};

TEST_F(Sets, AFolderGivesWhatItsSetDoes) {
  scratch.write("in/s2m.pdb", test::read_file(test::source_path("examples/s2m_1xjr.pdb")));
  scratch.write("in/deep/short.pdb", strand_records("GC.AU"));
  const TrainingSet made = make();
  const TrainingSet plain(scratch.path("in"), {}, 2);
  EXPECT_EQ(plain.hash(), made.hash());
  ASSERT_EQ(made.entries().size(), 2U);
  for (size_t index = 0; index < 2; ++index) {
    const Example example = made.example(index, 2);
    EXPECT_EQ(example.positions, plain.example(index, 2).positions);
    EXPECT_EQ(std::ssize(example.complex.tokens), made.entries()[index].tokens);
  }
  scratch.write("in/deep/short.pdb", strand_records("GC.AU", 'B'));
  EXPECT_NE(make().hash(), made.hash());
}

TEST_F(Sets, CoordinatesAreTheFilesExactly) {
  const std::string path = test::source_path("examples/s2m_1xjr.pdb");
  const Example example = make({.inputs = {path}}).example(0, 2);
  const mol::StructureChain chain = mol::read_structure(path).chains.at(0);
  ASSERT_EQ(example.complex.residues.size(), chain.residues.size());
  int atoms = 0;
  for (size_t index = 0; index < chain.residues.size(); ++index) {
    for (const mol::StructureAtom& atom : chain.residues[index].atoms) {
      const int place = mol::find_atom(example.complex, example.complex.residues[index], atom.name);
      ASSERT_GE(place, 0) << atom.name;
      EXPECT_EQ(example.positions[place], atom.position);
      ++atoms;
    }
  }
  EXPECT_EQ(std::ranges::count(example.resolved, 1), atoms);
}

TEST_F(Sets, ComponentsTravelWithTheSet) {
  mol::Component own = mol::Dictionary().at("PSU", "");
  own.code = "Q_Q";
  scratch.write("in/a.pdb", chain_records('A', {{"G", "1 ", 0}, {"Q_Q", "2 ", 1}, {"C", "3 ", 2}}));
  const std::string file = scratch.write("own.cif", mol::component_cif(own));
  make({.component_files = {file}});
  std::filesystem::remove(file);
  const mol::Residue residue =
      TrainingSet(scratch.path("set"), {}, 1).example(0, 2).complex.residues.at(1);
  EXPECT_EQ(residue.component, "Q_Q");
  EXPECT_EQ(residue.atom_count, 20);
}

TEST(Components, EveryBuiltInOneSurvivesWriting) {
  const auto atom_facts = [](const mol::ComponentAtom& atom) {
    return std::tie(atom.name, atom.element, atom.charge, atom.leaving, atom.has_position,
                    atom.position);
  };
  const auto bond_facts = [](const mol::ComponentBond& bond) {
    return std::tie(bond.atoms, bond.order);
  };
  const std::string text = io::read_text(test::source_path("share/components.cif"));
  for (const mol::Component& one : mol::parse_components(text, "")) {
    const mol::Component again = mol::parse_components(mol::component_cif(one), "").at(0);
    EXPECT_EQ(std::tie(one.code, one.type, one.molecule, one.parent, one.symmetries),
              std::tie(again.code, again.type, again.molecule, again.parent, again.symmetries));
    EXPECT_TRUE(std::ranges::equal(one.atoms, again.atoms, {}, atom_facts, atom_facts)) << one.code;
    EXPECT_TRUE(std::ranges::equal(one.bonds, again.bonds, {}, bond_facts, bond_facts)) << one.code;
  }
}

TEST_F(Sets, AnyDamageIsRefused) {
  scratch.write("in/a.pdb", strand_records("GGGG"));
  make({.alignments = {scratch.write("a.a3m", ">q\nGGGG\n>h\nGaaG-C\n")}});
  const std::string good = test::read_file(scratch.path("set/structures.set"));
  const auto error_in = [&](const std::string& bytes) {
    scratch.write("bad/structures.set", bytes);
    return test::error_from([&] {
      const TrainingSet set(scratch.path("bad"), {}, 1);
      EXPECT_EQ(set.example(0, 2).name, "a");
      EXPECT_TRUE(set.alignment("GGGG"));
    });
  };
  EXPECT_EQ(error_in(good), "nothing was thrown");
  for (size_t place = 0; place < good.size(); place += place < 300 ? 3 : 97) {
    std::string bad = good;
    bad[place] ^= 4;
    EXPECT_TRUE(contains(error_in(bad), "rna-data")) << place;
    EXPECT_TRUE(contains(error_in(good.substr(0, place)), "rna-data")) << place;
  }
  EXPECT_TRUE(contains(error_in("Stemloop set 2" + good.substr(14)), "another format version"));
}

// Hashes do not vouch for a file that another program wrote.
TEST(Records, ChangedBytesGiveAnExampleOrAnInputError) {
  const test::Scratch scratch;
  const mol::Dictionary dictionary;
  std::map<std::string, int> replaced;
  const mol::Structure structure =
      mol::read_structure(scratch.write("a.pdb", strand_records("GC.A")));
  const std::string good =
      pack_record({record_chain(structure.chains.at(0), dictionary, replaced)});
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bad = good;
    bad[random.below(std::ssize(bad))] = static_cast<char>(random.below(256));
    try {
      const Example example = build_example(unpack_record({bad, "set"}), dictionary, 2, "set");
      EXPECT_EQ(example.positions.size(), example.complex.atoms.size());
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Sets, AnAlignmentComesBackAsItWas) {
  EXPECT_THAT(aligned_rows(strand_records("GGACU"), ">q\nGGACT\n>a\nGaaG-NC\n>b\n-GAcCU\n"),
              ElementsAre("GGACU", "G2G-NC", "-GA1CU"));
}

TEST_F(Sets, AFullQueryLosesTheColumnsThatTheFileLacks) {
  // The file lacks two residues at the start, and three in the middle whose numbers it skips.
  EXPECT_THAT(
      aligned_rows(strand_records("..GGACUUCAGCAU...CGAUGCCAUAGG"),
                   ">q\nCCGGACUUCAGCAUAAGCGAUGCCAUAGG\n>a\nA-GGACUUCAGCAUCuC-CGAUGCCAUAG-\n"),
      ElementsAre("GGACUUCAGCAUNNNCGAUGCCAUAGG", "1GGACUUCAGCAUC1C-CGAUGCCAUAG-"));
}

TEST_F(Sets, AnObservedQueryLeavesGapsInTheStatedSequence) {
  EXPECT_THAT(aligned_rows(strand_records("CCGGACUUCAGCAUAAGCGAUGCCAUAGG"),
                           ">q\nGGACUUCAGCAUCGAUGCCAUAGG\n>a\nAGACUUCAGCAUCGAUGCCAUAGC\n"),
              ElementsAre("CCGGACUUCAGCAUAAGCGAUGCCAUAGG", "--AGACUUCAGCAU---CGAUGCCAUAGC"));
}

TEST_F(Sets, AMutantsAlignmentIsNotUsed) {
  testing::internal::CaptureStderr();
  EXPECT_THAT(aligned_rows(strand_records("CCGGACUUCAGCAUAAGCGAUGCCAUAGG"),
                           ">q\nCCGGACUUCAGCAUCAGCGAUGCCAUAGG\n"),
              ElementsAre());
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "alignments for 0 of 1"));
}

TEST_F(Sets, TheDeepestAlignmentWinsAndIsCapped) {
  scratch.write("in/a.pdb", strand_records("GGAC"));
  scratch.write("msa/a.MSA.fasta", ">q\nGGAC\n>a\nGGAA\n");
  scratch.write("msa/b.sto", "# STOCKHOLM 1.0\nq GG.AC\na GGUAA\nb GG.AG\n//\n");
  seq::write_alignment_file(
      scratch.path("msa/c.msa"),
      seq::read_compact_alignment({"c", ">q\nGGAC\n>a\nAAAA\n>b\nCCCC\n>c\nUUUU\n>d\nGGGG\n"}), 5);
  const TrainingSet set = make({.alignments = {scratch.path("msa")}, .max_depth = 4});
  const seq::Alignment alignment = set.alignment("GGAC").value_or(seq::Alignment{.query = "A"});
  ASSERT_EQ(alignment.depth(), 4);
  EXPECT_EQ(alignment.types.back(), seq::residue_type(seq::Molecule::kRna, 'U'));
  EXPECT_FALSE(set.has_alignment("GGAA"));
  EXPECT_TRUE(contains(test::read_file(scratch.path("set/skipped.tsv")),
                       "b.sto\t\tunused alignment: another"));
}

TEST_F(Sets, StrandsThatPairStayTogether) {
  SKIP_WITHOUT_SHARED("data/rna3d/entries");
  const auto chains_of = [&](const std::string& file, Grouping grouping) {
    const TrainingSet set = make({.inputs = {test::shared_path("data/rna3d/entries/" + file)},
                                  .selection = {.grouping = grouping}});
    std::vector<std::string> entries(set.entries().size());
    for (size_t index = 0; index < entries.size(); ++index) {
      for (const mol::Chain& chain : set.example(index, 2).complex.chains)
        entries[index] += chain.id;
    }
    return entries;
  };
  // Three hammerheads, each with a DNA substrate.
  EXPECT_THAT(chains_of("1HMH.pdb.gz", Grouping::kPaired), ElementsAre("AB", "CD", "EF"));
  EXPECT_THAT(chains_of("1HMH.pdb.gz", Grouping::kSingle), ElementsAre("A", "C", "E"));
  // Two copies of a domain that folds alone.
  EXPECT_THAT(chains_of("1GID_old_names.pdb.gz", Grouping::kPaired), ElementsAre("A", "B"));
  // B and C are what D is cut into, and lie in its place.
  EXPECT_THAT(chains_of("488D.pdb.gz", Grouping::kPaired), ElementsAre("AD"));
  EXPECT_THAT(chains_of("3TUP.cif.gz", Grouping::kPaired), ElementsAre("T"));
  EXPECT_THAT(chains_of("3TUP.cif.gz", Grouping::kFile), ElementsAre("AT"));
}

TEST_F(Sets, BothFormatsGiveTheSameEntry) {
  SKIP_WITHOUT_SHARED("data/rna3d/entries");
  for (const auto& [id, date] : {std::pair("1EHZ", "2000-10-02"), {"1A9N", "1998-09-23"}}) {
    const std::string stem = test::shared_path("data/rna3d/entries/") + id;
    const TrainingSet pdb(stem + ".pdb.gz", {}, 1);
    const TrainingSet cif(stem + ".cif.gz", {}, 1);
    EXPECT_EQ(pdb.entries().at(0).release_date, date);
    EXPECT_EQ(cif.entries().at(0).release_date, date);
    EXPECT_EQ(pdb.entries().at(0).sequences, cif.entries().at(0).sequences);
    EXPECT_EQ(pdb.example(0, 2).positions, cif.example(0, 2).positions);
  }
}

TEST(Records, PseudouridineCalledUIsBondedThroughN1) {
  const mol::StructureChain chain{.residues = {{.component = "U",
                                                .parent = 'U',
                                                .atoms = {{"C1'", 6, {0, 0, 0}},
                                                          {"C5", 6, {1.5, 0, 0}},
                                                          {"C4", 6, {2.2, 1.2, 0}},
                                                          {"N1", 7, {3.6, -1.2, 0}}}}}};
  std::map<std::string, int> replaced;
  const RecordChain record = record_chain(chain, mol::Dictionary(), replaced);
  const auto named = [](const char* name) {
    return testing::Field(&mol::StructureAtom::name, name);
  };
  EXPECT_THAT(record.residues.at(0).atoms,
              ElementsAre(named("C1'"), named("N1"), named("C2"), named("C5")));
}

TEST_F(Sets, AnAminoAcidIsNoBase) {
  scratch.write("in/a.pdb", R"(data_a
_entity.id 1
_entity.type polymer
loop_
_atom_site.label_atom_id
_atom_site.label_comp_id
_atom_site.label_asym_id
_atom_site.label_entity_id
_atom_site.label_seq_id
_atom_site.Cartn_x
_atom_site.Cartn_y
_atom_site.Cartn_z
"C1'" C A 1 1 0 0 0
"C1'" A A 1 2 6 0 0
CA PHE A 1 3 9 0 0
)");
  EXPECT_THAT(make().entries().at(0).sequences, ElementsAre("CAN"));
}

TEST(Filters, ThePapersLimitsAreInclusive) {
  const Filter filter = preset("paper").filter;
  const auto objection = [&](const std::string& sequence, float resolution = 9,
                             const std::string& date = "2024-12-04") {
    return filter.objection(
        {.sequences = {sequence}, .resolution = resolution, .release_date = date});
  };
  const std::string mixed = "ACGUACGUACGUACGUACGUACGUACGUACGU";
  EXPECT_EQ(objection(mixed), "");
  EXPECT_EQ(objection(mixed, 0), "");
  EXPECT_EQ(objection(std::string(32, 'A') + "CCCCGGGG"), "");
  EXPECT_EQ(objection(mixed.substr(4) + std::string(12, 'N')), "");
  EXPECT_EQ(objection(mixed.substr(1)), "shorter than 32 nt: 31");
  EXPECT_EQ(objection(mixed, 9.1), "resolution worse than 9 A: 9.1");
  EXPECT_EQ(objection(std::string(34, 'A') + "CCCGGG"), "more than 80% one base: 85% A");
  EXPECT_EQ(objection(mixed.substr(6) + std::string(14, 'N')), "more than 30% unknown: 35% N");
  EXPECT_EQ(objection(mixed, 2, "2024-12-05"), "released after 2024-12-04: 2024-12-05");
  EXPECT_EQ(objection(mixed, 2, ""), "no release date is stated");
  EXPECT_EQ(Filter().objection({.sequences = {"NN"}}), "");
  EXPECT_EQ(Filter{.worst_resolution = 2.2}.objection({.sequences = {"A"}, .resolution = 2.2F}),
            "");
}

TEST(Filters, ImpossibleLimitsAreRefused) {
  for (const Filter& filter :
       std::vector<Filter>{{.shortest = -1},
                           {.shortest = 9, .longest = 8},
                           {.most_unknown = 30},
                           {.released_from = "04/12/2024"},
                           {.released_until = "2025-02-30"},
                           {.released_from = "2025-01-02", .released_until = "2025-01-01"}}) {
    EXPECT_THROW(filter.validate(), UsageError);
  }
  EXPECT_NO_THROW(preset("recent-pdb").filter.validate());
}

}  // namespace
}  // namespace stemloop::data
