// The shipped models, through the command that a newcomer types.
#include <gtest/gtest.h>

#include <gemmi/calculate.hpp>
#include <gemmi/mmread_gz.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace stemloop::test {
namespace {

// A designed stem of ten Watson-Crick pairs under a GAAA loop. It is in no training set.
constexpr std::string_view kHairpin = "GGCAUCGUGCGAAAGCACGAUGCC";
constexpr int kPairs = 10;

class Hairpin {
 public:
  explicit Hairpin(const std::string& path)
      : residues_(gemmi::read_structure_gz(path).models.at(0).chains.at(0).residues) {}

  [[nodiscard]] gemmi::Position atom(int residue, const char* name) const {
    return residues_.at(residue).find_atom(name, '*')->pos;
  }
  // The atom of the middle hydrogen bond: N1 of a purine, N3 of a pyrimidine.
  [[nodiscard]] gemmi::Position edge(int residue) const {
    return atom(residue, kHairpin[residue] == 'A' || kHairpin[residue] == 'G' ? "N1" : "N3");
  }
  static int partner(int residue) { return static_cast<int>(kHairpin.size()) - 1 - residue; }

 private:
  std::vector<gemmi::Residue> residues_;
};

TEST(BundledModel, FoldsAnUnseenHairpinIntoAConnectedPairedRightHandedHelix) {
  const Scratch scratch;
  const Result result = run_tool("rna-fold-predict", {"-", "-o", scratch.path()},
                                 ">hairpin\n" + std::string(kHairpin) + "\n");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(contains(result.err, "bundled-fold with bundled-lm"));
  const Hairpin model(scratch.path("hairpin/model_1.cif"));

  for (int i = 0; i + 1 < std::ssize(kHairpin); ++i) {
    EXPECT_NEAR(model.atom(i, "O3'").dist(model.atom(i + 1, "P")), 1.6, 0.4) << i;
  }
  for (int i = 0; i < kPairs; ++i) {
    const int j = Hairpin::partner(i);
    EXPECT_NEAR(model.edge(i).dist(model.edge(j)), 2.9, 0.6) << i;
    EXPECT_NEAR(model.atom(i, "C1'").dist(model.atom(j, "C1'")), 10.5, 1) << i;
  }
  // From one pair to the next, A-form RNA turns by about 33 degrees; a left-handed helix turns
  // back.
  const auto centre = [&](int i) {
    return gemmi::Position((model.atom(i, "C1'") + model.atom(Hairpin::partner(i), "C1'")) / 2);
  };
  for (int i = 0; i + 1 < kPairs; ++i) {
    const double twist = gemmi::deg(gemmi::calculate_dihedral(
        model.atom(i, "C1'"), centre(i), centre(i + 1), model.atom(i + 1, "C1'")));
    EXPECT_NEAR(twist, 33, 20) << i;
  }
}

TEST(BundledModel, EachFileIsUnderTwelveMegabytesAndMatchesItsHash) {
  for (const std::string name : {"bundled-fold", "bundled-lm"}) {
    const std::string path = source_path("share/models/" + name + ".safetensors");
    EXPECT_LT(std::filesystem::file_size(path), 12'000'000);
    EXPECT_EQ(run_tool("rna-import", {"--check", path}).status, 0);
  }
}

}  // namespace
}  // namespace stemloop::test
