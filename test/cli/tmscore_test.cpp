#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/error.hpp"
#include "io/table.hpp"
#include "mol/structure.hpp"
#include "score/example_edits.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"

namespace stemloop::test {
namespace {

using Words = std::vector<std::string>;

// USalign MODEL NATIVE -atom "C1'" -mol RNA -TMscore 1, version 20260819, on these tests' files.
const std::string kBentScore = "0.5095";
const std::string kBentRmsd = "2.57";

std::string bent(const AtomEdit& edit = [](PdbAtom&) {}) {
  return edited_example([&](PdbAtom& atom) {
    bend(atom);
    edit(atom);
  });
}

// Residues 23 onwards become a second strand.
void cut(PdbAtom& atom) {
  if (atom.number < 23) return;
  atom.chain = 'B';
  atom.number -= 22;
}

AtomEdit copy_as(char chain, double shift) {
  return [=](PdbAtom& atom) {
    atom.chain = chain;
    atom.z += shift;
  };
}

class Tmscore : public testing::Test {
 protected:
  void run_with(const Words& arguments, const std::string& input = "") {
    result = run_tool("rna-tmscore", arguments, input);
  }

  void score(const std::string& model, const std::string& native, Words options = {}) {
    options.insert(options.end(), {scratch.write("model", model), scratch.write("native", native)});
    run_with(options);
  }

  [[nodiscard]] std::vector<io::TableRow> rows(const Words& columns) const {
    return io::read_table(scratch.write("scores.tsv", result.out), columns);
  }

  [[nodiscard]] Words cells(const Words& columns) const { return rows(columns).at(0).cells; }

  Scratch scratch;
  Result result;
};

TEST_F(Tmscore, AgreesWithUsalignOnACleanPair) {
  for (const Words& options : {Words{}, Words{"--usalign"}}) {
    score(bent(), edited_example(), options);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    EXPECT_TRUE(result.out.starts_with("model\tnative\ttm_score\t"));
    EXPECT_EQ(cells({"tm_score", "rmsd", "paired", "pairing"}),
              (Words{kBentScore, kBentRmsd, "46", "number"}));
  }
}

TEST_F(Tmscore, ReadsAPipeAndGzip) {
  run_with({"-", scratch.write_gzip("native", edited_example())}, bent());
  EXPECT_EQ(cells({"tm_score"})[0], kBentScore);
}

TEST_F(Tmscore, SeesThroughShiftedNumbering) {
  const std::string model = bent([](PdbAtom& atom) { atom.number += 3; });
  score(model, edited_example());
  EXPECT_EQ(cells({"tm_score", "paired", "pairing"}), (Words{kBentScore, "46", "sequence"}));
  EXPECT_TRUE(contains(result.err, "numbering differs"));
  score(model, edited_example(), {"--usalign"});
  EXPECT_EQ(cells({"tm_score", "paired"}), (Words{"0.1157", "43"}));
  EXPECT_TRUE(contains(result.err, "may be meaningless"));
}

TEST_F(Tmscore, CountsModifiedBases) {
  const std::string native = edited_example([](PdbAtom& atom) {
    if (atom.component != "U") return;
    atom.record = "HETATM";
    atom.component = "PSU";
  });
  score(bent(), native);
  EXPECT_EQ(cells({"tm_score", "notes"}), (Words{kBentScore, "native: included 8 modified nt"}));
  score(bent(), native, {"--usalign"});
  EXPECT_EQ(cells({"tm_score", "native_length"}), (Words{"0.4817", "38"}));
}

TEST_F(Tmscore, ScoresStrandsTogetherHoweverTheyAreDivided) {
  score(bent(cut), edited_example(cut));
  EXPECT_EQ(cells({"tm_score", "native_chains"}), (Words{kBentScore, "A,B"}));
  score(bent(), edited_example(cut));
  EXPECT_EQ(cells({"tm_score", "model_chains", "native_chains"}), (Words{kBentScore, "A", "A,B"}));
  score(bent(cut), edited_example());
  EXPECT_EQ(cells({"tm_score", "model_chains", "native_chains"}), (Words{kBentScore, "A,B", "A"}));
  score(bent(cut), edited_example(cut), {"--usalign"});
  EXPECT_EQ(cells({"tm_score", "paired"}), (Words{"0.4956", "22"}));
  EXPECT_TRUE(contains(result.err, "native: ignored chain B"));
}

TEST_F(Tmscore, ScoresAMonomerAgainstOneCopyAndOffersTheOther) {
  const std::string native = edited_example() + bent(copy_as('B', 60));
  score(bent(), native);
  EXPECT_EQ(cells({"tm_score", "notes"}), (Words{kBentScore, "native: ignored chain B"}));
  score(bent(), native, {"--native-chain", "B"});
  EXPECT_EQ(cells({"tm_score", "native_chains"}), (Words{"1.0000", "B"}));
  score(bent(), native, {"--native-chain", "A,B"});
  EXPECT_EQ(cells({"paired", "native_length"}), (Words{"46", "92"}));
  score(bent(), native, {"--native-chain", "C"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "choose from A, B"));
}

TEST_F(Tmscore, MatchesIdenticalChainsByShapeUnlessToldHow) {
  const std::string native = edited_example() + edited_example(copy_as('B', 60));
  const std::string model = edited_example(copy_as('A', 60)) + edited_example(copy_as('B', 0));
  score(model, native);
  EXPECT_EQ(cells({"tm_score", "model_chains", "native_chains"}), (Words{"1.0000", "B,A", "A,B"}));
  score(model, native, {"--model-chain", "A,B", "--native-chain", "A,B"});
  EXPECT_LT(std::stod(cells({"tm_score"})[0]), 0.6);
}

TEST_F(Tmscore, ChoosesByAuthorOrLabelId) {
  score(bent(copy_as('X', 0)), edited_example(), {"--superposed", scratch.path("x.cif")});
  const std::string cif = read_file(scratch.path("x.cif"));
  const std::string label = mol::read_structure(scratch.path("x.cif")).chains.at(0).label_id;
  ASSERT_NE(label, "X");
  for (const Words& options : {Words{"--model-chain", "X"}, Words{"--usalign"},
                               Words{"--model-chain", label, "--chain-ids", "label"}}) {
    score(cif, edited_example(), options);
    EXPECT_EQ(cells({"tm_score", "model_chains", "model_label_chains"}),
              (Words{kBentScore, "X", label}));
  }
  score(cif, edited_example(), {"--model-chain", label});
  EXPECT_EQ(result.status, 1);
}

TEST_F(Tmscore, WritesTheSuperposition) {
  const std::string model = edited_example([](PdbAtom& atom) {
    atom.x = -std::exchange(atom.y, atom.x) + 10;  // A quarter turn about z, and a shift.
  });
  score(model, edited_example(),
        {"--matrix", scratch.path("matrix.tsv"), "--superposed", scratch.path("moved.pdb")});
  const std::array<std::array<double, 4>, 3> inverse{{{0, 0, 1, 0}, {10, -1, 0, 0}, {0, 0, 0, 1}}};
  const auto matrix = io::read_table(scratch.path("matrix.tsv"),
                                     {"translation", "rotation_x", "rotation_y", "rotation_z"});
  for (size_t i = 0; i < 12; ++i) {
    EXPECT_NEAR(std::stod(matrix.at(i / 4).cells[i % 4]), inverse[i / 4][i % 4], 1e-4);
  }
  const auto last_atom = [](const std::string& path) {
    return mol::read_structure(path).chains.at(0).residues.back().atoms.back().position;
  };
  EXPECT_EQ(last_atom(scratch.path("moved.pdb")), last_atom(example_path()));
}

TEST_F(Tmscore, TooFewPairsIsAResultWithoutAScore) {
  score(bent([](PdbAtom& atom) { atom.keep = atom.number <= 2; }), edited_example(),
        {"--matrix", scratch.path("matrix.tsv")});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(cells({"tm_score", "paired", "status"}), (Words{"", "2", "too_few_pairs"}));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("matrix.tsv")));
}

TEST_F(Tmscore, BadInputLeavesNoOutput) {
  score(bent([](PdbAtom& atom) { atom.keep = atom.name == "P"; }), edited_example());
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(contains(result.err, "model: no nucleotide has a C1' atom"));

  std::string many;
  for (int i = 0; i < 65; ++i) many += bent([](PdbAtom& a) { a.keep = a.number < 3; }) + "TER\n";
  score(many, edited_example());
  EXPECT_TRUE(contains(result.err, "past the limit"));
}

TEST_F(Tmscore, RejectsBadUsage) {
  const std::string file = scratch.write("a.pdb", edited_example());
  for (const Words& arguments :
       {Words{file}, Words{"-", "-"}, Words{file, file, "--pairs", file},
        Words{"--pairs", file, "--matrix", "m"}, Words{file, file, "--superposed", file},
        Words{file, file, "--matrix", "-"}}) {
    run_with(arguments);
    EXPECT_EQ(result.status, 2) << result.err;
  }
}

TEST_F(Tmscore, ATableKeepsItsOrderAndSurvivesFailures) {
  scratch.write("set/bent.pdb", bent());
  scratch.write("set/native.pdb", edited_example());
  scratch.write("set/empty.pdb", "");
  std::string text = "Native,Model\n";
  for (int i = 0; i < 10; ++i) {
    text +=
        "native.pdb,bent.pdb\nempty.pdb,bent.pdb\nnative.pdb,absent.pdb\nnative.pdb,native.pdb\n";
  }
  const std::string table = scratch.write("set/pairs.csv", text);
  run_with({"--pairs", table, "--threads", "4"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "20 of 40 pairs have no score"));
  const std::vector<Words> cycle{{"bent.pdb", kBentScore, "ok"},
                                 {"bent.pdb", "", "error"},
                                 {"absent.pdb", "", "error"},
                                 {"native.pdb", "1.0000", "ok"}};
  const auto found = rows({"model", "tm_score", "status"});
  ASSERT_EQ(found.size(), 40U);
  for (size_t i = 0; i < found.size(); ++i) EXPECT_EQ(found[i].cells, cycle[i % 4]);
  EXPECT_EQ(result.out, run_tool("rna-tmscore", {"--pairs", table, "--threads", "1"}).out);
}

TEST_F(Tmscore, MatchesUsalignOnPublishedModelsAndReadsTheRest) {
  SKIP_WITHOUT_SHARED("data/rna3d/models/pairs.tsv");
  const std::string table = shared_path("data/rna3d/models/pairs.tsv");
  const auto expected = io::read_table(table, {"model", "tm_by_number", "paired"});
  run_with({"--usalign", "--pairs", table});
  const auto exact = rows({"tm_score", "paired"});
  run_with({"--pairs", table});
  EXPECT_EQ(result.status, 0) << result.err;
  const auto usual = rows({"tm_score", "paired", "native_length", "mismatches", "notes"});
  ASSERT_EQ(exact.size(), expected.size());
  ASSERT_EQ(usual.size(), expected.size());

  for (size_t i = 0; i < expected.size(); ++i) {
    const Words& reference = expected[i].cells;
    SCOPED_TRACE(reference[0]);
    // Each model is of its native's sequence, but for a few mutations.
    EXPECT_GE(std::stoi(usual[i].cells[1]), std::stoi(usual[i].cells[2]) * 3 / 4);
    EXPECT_LE(std::stoi(usual[i].cells[3]), 3);
    ASSERT_EQ(exact[i].cells[0].empty(), reference[1].empty());
    if (reference[1].empty()) continue;
    EXPECT_NEAR(std::stod(exact[i].cells[0]), std::stod(reference[1]), 0.0005);
    EXPECT_EQ(exact[i].cells[1], reference[2]);
    if (usual[i].cells[4].empty()) {
      EXPECT_EQ(usual[i].cells[0], exact[i].cells[0]);  // No departure goes unreported.
    }
  }
}

}  // namespace
}  // namespace stemloop::test
