#include "data/example.hpp"

#include <gmock/gmock.h>

#include <iomanip>
#include <set>
#include <sstream>

#include "io/safetensors.hpp"
#include "io/table.hpp"
#include "mol/jobs.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::data {
namespace {

using test::contains;
using testing::ElementsAre;

struct Nucleotide {
  std::string component;
  std::string number;  // With its insertion code or a space.
  int place = 0;       // Neighbouring places are bonded.
};

// PDB records for a straight backbone along x, 6 angstroms to a residue.
std::string chain_records(char chain, const std::vector<Nucleotide>& residues) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(3);
  for (const auto& [component, number, place] : residues) {
    for (const auto& [name, offset] :
         {std::pair("P  ", 0.0), {"C4'", 2.0}, {"C3'", 3.0}, {"O3'", 4.4}, {"C1'", 2.5}}) {
      text << "ATOM      1  " << name << ' ' << std::setw(3) << component << ' ' << chain
           << std::setw(5) << number << "   " << std::setw(8) << (6 * place) + offset
           << std::setw(8) << 20.0 * (chain - 'A') << "   0.000  1.00  0.00           " << name[0]
           << '\n';
    }
  }
  return text.str() + "TER\n";
}

Example read_one(const std::string& text) {
  const test::Scratch scratch;
  scratch.write("one.pdb", text);
  return read_examples(scratch.path(), mol::Dictionary(), 2, 1).at(0);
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
  const Example example =
      read_one(chain_records('A', strand) + chain_records('B', {{"DA", "1 ", 0}, {"DT", "2 ", 1}}) +
               chain_records('C', strand));
  const std::vector<mol::Chain>& chains = example.complex.chains;
  ASSERT_EQ(chains.size(), 3U);
  EXPECT_EQ(std::tie(chains[1].id, chains[1].entity, chains[1].copy), std::tuple("C", 0, 1));
  EXPECT_EQ(chains[2].molecule, seq::Molecule::kDna);
  EXPECT_EQ(example.positions[example.complex.tokens[2].centre_atom][1], 40);
}

TEST(Examples, BadFilesAreNamedAndOthersIgnored) {
  const test::Scratch scratch;
  const auto read = [&] { return read_examples(scratch.path(), mol::Dictionary(), 2, 2); };
  scratch.write("index.tsv", "file\n");
  EXPECT_TRUE(contains(test::error_from(read), "no usable structure"));
  const std::string good = chain_records('A', {{"G", "1 ", 0}, {"C", "2 ", 1}});
  scratch.write("empty.cif", "");
  scratch.write("._b.pdb", "");
  scratch.write("b.PDB", good);
  scratch.write_gzip("a.1.pdb.gz", good);
  testing::internal::CaptureStderr();
  const std::vector<Example> examples = read();
  const std::string messages = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(messages, "empty.cif"));
  EXPECT_TRUE(contains(messages, "skipped 1 of 3 files"));
  ASSERT_EQ(examples.size(), 2U);
  EXPECT_EQ(examples[0].name, "a.1");
  EXPECT_EQ(examples[1].name, "b");
}

TEST(Examples, TheTrainingFolderAgreesWithItsIndex) {
  SKIP_WITHOUT_SHARED("data/rna3d/train");
  const std::string folder = test::shared_path("data/rna3d/train");
  std::map<std::string, Example> examples;
  for (Example& example : read_examples(folder, mol::Dictionary(), 2, 2)) {
    const std::string file = example.name + ".pdb.gz";
    examples[file] = std::move(example);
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
