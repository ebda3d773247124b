#include "data/example.hpp"

#include <gmock/gmock.h>

#include <set>

#include "data/record.hpp"
#include "data/structures.hpp"
#include "data/training_set.hpp"
#include "io/safetensors.hpp"
#include "io/table.hpp"
#include "mol/jobs.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::data {
namespace {

using test::contains;
using testing::ElementsAre;

Example read_one(const std::string& text) {
  const test::Scratch scratch;
  scratch.write("one.pdb", text);
  return TrainingSet(scratch.path(), {}, 1).example(0, 2);
}

std::vector<int> numbers(const Example& example) {
  std::vector<int> found;
  found.reserve(example.complex.residues.size());
  for (const mol::Residue& residue : example.complex.residues) found.push_back(residue.number);
  return found;
}

TEST(Examples, OnlyRealBreaksLeaveGaps) {
  const Example example = read_one(chain_records(
      'A', {{"G", "-1 ", 0}, {"C", "20 ", 1}, {"A", "20A", 2}, {"U", "23 ", 5}, {"G", "24 ", 8}}));
  EXPECT_THAT(numbers(example), ElementsAre(1, 2, 3, 6, 8));
  EXPECT_EQ(example.complex.chains.at(0).sequence, "GCANNUNG");
  const mol::Residue& after_break = example.complex.residues[3];
  EXPECT_EQ(mol::find_atom(example.complex, after_break, "OP3"), -1);
  EXPECT_EQ(example.positions[example.complex.tokens[3].centre_atom][0], 32.5);
  EXPECT_EQ(std::ranges::count(example.resolved, 1), 25);
  EXPECT_EQ(example.resolution, 0);
}

TEST(Examples, AStatedSequenceIsUsedWhole) {
  const Example example = read_one(
      "REMARK   2 RESOLUTION.    2.50 ANGSTROMS.\n"
      "SEQRES   1 A    6    A   G   C   U   U   A\n" +
      chain_records('A', {{"G", "2 ", 0}, {"C", "3 ", 1}, {"A", "6 ", 4}}));
  EXPECT_EQ(example.complex.chains.at(0).sequence, "AGCUUA");
  std::vector<int> resolved;
  resolved.reserve(example.complex.tokens.size());
  for (const mol::Token& token : example.complex.tokens) {
    resolved.push_back(example.resolved[token.centre_atom]);
  }
  EXPECT_THAT(resolved, ElementsAre(0, 1, 1, 0, 0, 1));
  EXPECT_EQ(example.resolution, 2.5);
}

TEST(Examples, AStatedSequenceThatHasLostALineIsNotUsed) {
  testing::internal::CaptureStderr();
  const Example example = read_one("SEQRES   2 A   16    G   C   U\n" + strand_records("GC"));
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "lists 3 of its 16 residues"));
  EXPECT_EQ(example.complex.chains.at(0).sequence, "GC");
}

TEST(Examples, UnknownModificationsBecomeTheirParents) {
  testing::internal::CaptureStderr();
  const Example example = read_one(
      "MODRES 1ABC Q_Q A    3    C\n" +
      chain_records('A', {{"G", "1 ", 0}, {"PSU", "2 ", 1}, {"Q_Q", "3 ", 2}, {"DT", "4 ", 3}}));
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "parents: 1 Q_Q"));
  std::vector<std::string> components;
  components.reserve(example.complex.residues.size());
  for (const mol::Residue& residue : example.complex.residues) {
    components.push_back(residue.component);
  }
  EXPECT_THAT(components, ElementsAre("G", "PSU", "C", "DT"));
  EXPECT_EQ(example.complex.chains.at(0).sequence, "GUCU");
}

TEST(Examples, EqualChainsAreCopiesThatKeepTheirCoordinates) {
  const std::vector<Nucleotide> strand = {{"G", "1 ", 0}, {"C", "2 ", 1}};
  const test::Scratch scratch;
  const mol::Structure structure = mol::read_structure(
      scratch.write("one.pdb", chain_records('A', strand) +
                                   chain_records('B', {{"DA", "1 ", 0}, {"DT", "2 ", 1}}) +
                                   chain_records('C', strand)));
  const mol::Dictionary dictionary;
  std::map<std::string, int> replaced;
  Record record;
  for (const mol::StructureChain& chain : structure.chains) {
    record.push_back(record_chain(chain, dictionary, replaced));
  }
  const Example example =
      build_example(unpack_record({pack_record(record), ""}), dictionary, 2, "");
  const std::vector<mol::Chain>& chains = example.complex.chains;
  ASSERT_EQ(chains.size(), 3U);
  EXPECT_EQ(std::tie(chains[1].id, chains[1].entity, chains[1].copy), std::tuple("C", 0, 1));
  EXPECT_EQ(chains[2].molecule, seq::Molecule::kDna);
  EXPECT_EQ(example.positions[example.complex.tokens[2].centre_atom][1], 40);
}

TEST(Examples, BadFilesAreNamedAndOthersIgnored) {
  const test::Scratch scratch;
  const auto read = [&] { return TrainingSet(scratch.path(), {}, 2).entries(); };
  scratch.write("index.tsv", "file\n");
  EXPECT_TRUE(contains(test::error_from(read), "no usable structure"));
  const std::string good = chain_records('A', {{"G", "1 ", 0}, {"C", "2 ", 1}});
  scratch.write("empty.cif", "");
  scratch.write("._b.pdb", "");
  scratch.write("b.PDB", good);
  scratch.write_gzip("a.1.pdb.gz", good);
  testing::internal::CaptureStderr();
  const std::vector<Entry> examples = read();
  const std::string messages = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(messages, "empty.cif"));
  EXPECT_TRUE(contains(messages, "1 (unreadable)"));
  ASSERT_EQ(examples.size(), 2U);
  EXPECT_EQ(examples[0].name, "a.1");
  EXPECT_EQ(examples[1].name, "b");
}

TEST(Examples, TheTrainingFolderAgreesWithItsIndex) {
  SKIP_WITHOUT_SHARED("data/rna3d/train");
  const std::string folder = test::shared_path("data/rna3d/train");
  std::map<std::string, Example> examples;
  const TrainingSet set(folder, {}, 2);
  for (size_t index = 0; index < set.entries().size(); ++index) {
    examples[set.entries()[index].name + ".pdb.gz"] = set.example(index, 2);
  }
  const auto rows = io::read_table(folder + "/index.tsv", {"file", "length", "breaks"});
  EXPECT_EQ(examples.size(), rows.size());
  // There the index sees a break between residues that are numbered as neighbours.
  const std::set<std::string> counts_a_missing_phosphorus = {"4YCP_B.pdb.gz", "6CK5_A.pdb.gz",
                                                             "6N7R_R_315-526.pdb.gz"};
  for (const io::TableRow& row : rows) {
    const std::vector<int> found = numbers(examples.at(row.cells[0]));
    EXPECT_EQ(std::ssize(found), std::stoi(row.cells[1])) << row.cells[0];
    int gaps = 0;
    for (size_t index = 1; index < found.size(); ++index) {
      gaps += found[index] > found[index - 1] + 1 ? 1 : 0;
    }
    const int extra = counts_a_missing_phosphorus.contains(row.cells[0]) ? 1 : 0;
    EXPECT_EQ(gaps + extra, std::stoi(row.cells[2])) << row.cells[0];
  }
}

TEST(Examples, LabelsMatchProtenixs) {
  SKIP_WITHOUT_SHARED("reference/protenix");
  const std::string folder = test::shared_path("reference/protenix/");
  const io::Safetensors fixture(folder + "model_v0.2.0/train.safetensors");
  const seq::Job job = seq::read_jobs(folder + "inputs/train.json").at(0);
  const Example example =
      label_complex(mol::build_complex(job, mol::Dictionary(), 1), folder + "inputs/train.pdb");
  EXPECT_TRUE(
      std::ranges::equal(example.positions, fixture.tensor("label.coordinate").as<mol::Point>()));
  EXPECT_TRUE(
      std::ranges::equal(example.resolved, fixture.tensor("label.coordinate_mask").as<int64_t>()));
}

}  // namespace
}  // namespace stemloop::data
