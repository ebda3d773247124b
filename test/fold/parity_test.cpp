// Full-size seeded models against upstream's own numbers, from the input files onwards.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "io/input.hpp"
#include "nn/parameters.hpp"
#include "parity/structure.hpp"
#include "support/files.hpp"
#include "support/seeded_weights.hpp"
#include "weights/protenix.hpp"

namespace stemloop::parity {
namespace {

using test::Scratch;
using test::shared_path;
using test::source_path;

io::Safetensors seeded_model(const Scratch& scratch, const std::string& name, uint64_t seed) {
  const test::SeededWeights seeded(
      test::read_manifest(source_path("test/data/manifests/" + name + ".tsv.gz")), seed);
  io::TensorViews tensors = seeded.tensors();
  const weights::FoldModel model = weights::recognise_protenix(name, tensors);
  weights::write_fold_model(scratch.path("model"), model, tensors);
  return io::Safetensors(scratch.path("model"));
}

Report compare(const io::Safetensors& model, const io::Safetensors& fixture,
               const StructureCase& source) {
  Report report;
  check_structure_fixture(model, fixture, source,
                          ops::start_runtime({.precision = Precision::kFp32}), report);
  return report;
}

void expect_agreement(const Report& report) {
  std::ostringstream table;
  report.print(table);
  EXPECT_GE(report.checks(), 50U);
  EXPECT_TRUE(report.misses().empty()) << table.str();
}

void check_committed(const std::string& name) {
  const Scratch scratch;
  const std::string folder = source_path("test/data/parity/");
  const io::Safetensors fixture(
      scratch.write("fixture", io::read_text(folder + name + ".safetensors.gz")));
  const auto about = nlohmann::json::parse(fixture.value("about"));
  expect_agreement(compare(seeded_model(scratch, about.at("model"), about.at("seed")), fixture,
                           {.input = folder + about.at("input").get<std::string>()}));
}

TEST(Parity, Generation2PredictsAnAssembly) { check_committed("base_v1_assembly"); }
TEST(Parity, Generation2Trains) { check_committed("base_v1_training"); }
TEST(Parity, Generation1Trains) { check_committed("v0_training"); }

class ReferenceFixtures : public testing::TestWithParam<std::string> {};

TEST_P(ReferenceFixtures, AllMatch) {
  SKIP_WITHOUT_SHARED("reference/protenix");
  const Scratch scratch;
  const io::Safetensors model = seeded_model(scratch, GetParam(), 0);
  const std::string inputs = shared_path("reference/protenix/inputs/");
  int checked = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(shared_path("reference/protenix/" + GetParam()))) {
    if (file.path().extension() != ".safetensors") continue;
    SCOPED_TRACE(file.path());
    const io::Safetensors fixture(file.path());
    const std::string input = nlohmann::json::parse(fixture.value("about")).at("input");
    const bool training = fixture.tensors().contains("loss.total");
    expect_agreement(compare(
        model, fixture, {.input = inputs + input, .labels = training ? inputs + "train.pdb" : ""}));
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

INSTANTIATE_TEST_SUITE_P(Protenix, ReferenceFixtures,
                         testing::Values("model_v0.2.0", "protenix_base_default_v0.5.0",
                                         "protenix_mini_default_v0.5.0",
                                         "protenix_tiny_default_v0.5.0",
                                         "protenix_base_default_v1.0.0", "protenix-v2"));

TEST(Parity, OtherWeightsAreAMiss) {
  SKIP_WITHOUT_SHARED("reference/protenix");
  const Scratch scratch;
  const std::string name = "protenix_tiny_default_v0.5.0";
  const Report report =
      compare(seeded_model(scratch, name, 1),
              io::Safetensors(shared_path("reference/protenix/" + name + "/mixed.safetensors")),
              {.input = shared_path("reference/protenix/inputs/mixed.json")});
  EXPECT_EQ(std::ranges::count(report.misses(), "trunk.s"), 1);
  EXPECT_EQ(std::ranges::count(report.misses(), "sample.x"), 1);
  EXPECT_EQ(std::ranges::count(report.misses(), "feature.msa"), 0);
}

TEST(Report, NanAnotherShapeAndAbsenceAreMisses) {
  const Tensor ones = at::ones({2, 3});
  Report report;
  report.relative("near", ones + 1e-6, ones, 5e-5);
  report.relative("far", ones + 1e-4, ones, 5e-5);
  report.relative("nan", ones * std::nanf(""), ones, 5e-5);
  report.relative("shape", ones.t(), ones, 5e-5);
  report.relative("absent", {}, ones, 5e-5);
  EXPECT_EQ(report.misses(), (std::vector<std::string>{"far", "nan", "shape", "absent"}));
}

}  // namespace
}  // namespace stemloop::parity
