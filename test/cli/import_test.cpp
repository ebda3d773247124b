#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/seeded_weights.hpp"
#include "weights/fold_model.hpp"
#include "weights/language_model.hpp"

namespace stemloop {
namespace {

namespace fs = std::filesystem;
using test::contains;

std::string sample(const std::string& name) { return test::source_path("test/data/" + name); }

class Import : public testing::Test {
 protected:
  test::Result import(const std::string& input, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.end(), {input, "-o", output});
    return test::run_tool("rna-import", arguments);
  }

  // The message of an import that must fail and write nothing.
  std::string refusal(const std::string& input, const std::vector<std::string>& arguments = {}) {
    const test::Result result = import(input, arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
    EXPECT_FALSE(fs::exists(output));
    return result.err;
  }

  std::string save(const test::Manifest& manifest) {
    std::string path = scratch.path("bare.safetensors");
    io::write_safetensors(path, test::SeededWeights(manifest).tensors(), {});
    return path;
  }

  std::string protenix(const std::string& name) {
    return scratch.write(name,
                         test::run({"gzip", "-dc", sample("checkpoints/protenix_tiny.pt.gz")}).out);
  }

  std::string aido_with(const std::string& setting, const std::string& replacement) {
    std::string config = test::read_file(sample("checkpoints/aido/config.json"));
    scratch.write("config.json", config.replace(config.find(setting), setting.size(), replacement));
    return scratch.write("w.safetensors", test::read_file(sample("checkpoints/aido.safetensors")));
  }

  test::Scratch scratch;
  std::string output = scratch.path("out/model.safetensors");
  test::Manifest mars = test::read_manifest(sample("manifests/aido_rna_1m_mars.tsv.gz"));
};

TEST_F(Import, ProtenixCheckpointKeepsItsValuesAndGetsItsDescription) {
  const test::Result result = import(protenix("protenix_tiny_default_v0.5.0.pt"));
  ASSERT_EQ(result.status, 0) << result.err;
  const io::Safetensors file(output);
  const weights::FoldModel model = weights::describe_fold_model(file);
  EXPECT_EQ(model.name, "protenix_tiny_default_v0.5.0");
  EXPECT_EQ(model.training_cutoff, "2021-09-30");
  EXPECT_EQ(model.licence, "Apache-2.0");
  EXPECT_EQ(model.sampling.steps, 5);
  EXPECT_FALSE(model.uses_rna_alignments);
  // Each tensor repeats 0, 1, 2, 3 in F16, from a place set by the length of its name.
  const std::vector<uint16_t> cycle = {0, 0x3C00, 0x4000, 0x4200};
  for (const auto& [name, tensor] : file.tensors()) {
    const auto values = tensor.as<uint16_t>();
    ASSERT_EQ(values.back(), cycle[(name.size() + values.size() - 1) % 4]) << name;
  }
}

TEST_F(Import, RenamedCheckpointGetsNoCutOff) {
  const std::string renamed = protenix("finetuned.pt");
  EXPECT_TRUE(contains(refusal(renamed, {"--as", "protenix-v2"}), "cannot be protenix-v2"));
  EXPECT_TRUE(contains(import(renamed).err, "--as"));
  EXPECT_EQ(weights::describe_fold_model(io::Safetensors(output)).training_cutoff, "");
}

TEST_F(Import, AidoShardsAndSafetensorsGiveTheSameBytes) {
  const test::Result result = import(sample("checkpoints/aido/"), {"--quiet"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(contains(result.err, "non-commercial"));
  const weights::LanguageArchitecture expected{2, 8, 2, 12, 16, false, true, 1e-6, 510};
  EXPECT_TRUE(weights::describe_language_model(io::Safetensors(output)).architecture == expected);
  const test::Result piped = test::run_tool("rna-import", {aido_with("{", "{"), "-o", "-"});
  EXPECT_TRUE(piped.out == test::read_file(output));
}

TEST_F(Import, ReleasesOfEqualShapesAreToldApartByName) {
  const std::string folder = scratch.path("AIDO.RNA-25M-MARS");
  fs::copy(sample("checkpoints/aido"), folder);
  import(folder + "/");
  EXPECT_EQ(io::Safetensors(output).value("name"), "AIDO.RNA-25M-MARS");
  import(folder, {"--as", "AIDO.RNA-300M-MARS"});
  EXPECT_EQ(io::Safetensors(output).value("name"), "AIDO.RNA-300M-MARS");
}

TEST_F(Import, BadConfigurationsAreNamed) {
  EXPECT_TRUE(contains(refusal(aido_with("swiglu", "gelu")), "hidden_act must be swiglu"));
  EXPECT_TRUE(contains(refusal(aido_with("hidden_size", "width")), "'hidden_size' not found"));
  EXPECT_TRUE(contains(refusal(aido_with(": 12", ": 12.5")), "intermediate_size must be a count"));
  EXPECT_TRUE(contains(refusal(aido_with(": 12", ": 14")), "do not match the config.json"));
}

TEST_F(Import, WrongTensorsAreNamed) {
  mars[1].name = "bert.stray";
  mars[2].shape = {3};
  const std::string message = refusal(save(mars));
  EXPECT_TRUE(contains(message, "do not match AIDO.RNA-1M-MARS"));
  EXPECT_TRUE(contains(message, "1 missing: bert.encoder.layer.0.attention.ln.weight"));
  EXPECT_TRUE(contains(message, "1 unexpected: bert.stray"));
  EXPECT_TRUE(contains(message, "query.weight (3, expected 128x128)"));
  EXPECT_TRUE(contains(refusal(sample("checkpoints/cuda.pt")), "neither a Protenix nor"));
}

TEST_F(Import, NonFiniteWeightsAreRefused) {
  mars[3].offset = NAN;
  EXPECT_TRUE(contains(refusal(save(mars)), "key.weight holds NaN"));
}

TEST_F(Import, CheckFindsAChangedByte) {
  ASSERT_EQ(import(save(mars)).status, 0);
  const test::Result sound = test::run_tool("rna-import", {"--check", output});
  EXPECT_EQ(sound.status, 0);
  EXPECT_TRUE(contains(sound.out, "name\tAIDO.RNA-1M-MARS\n"));
  std::string bytes = test::read_file(output);
  ++bytes.back();
  const test::Result changed = test::run_tool("rna-import", {"--check", scratch.write("x", bytes)});
  EXPECT_EQ(changed.status, 1);
  EXPECT_TRUE(contains(changed.err, "have changed"));
}

TEST_F(Import, MisuseLeavesTheInputAlone) {
  const std::string bare = save(mars);
  EXPECT_EQ(test::run_tool("rna-import", {bare}).status, 2);
  EXPECT_EQ(test::run_tool("rna-import", {bare, "-o", bare}).status, 2);
  ASSERT_EQ(import(bare).status, 0);
  EXPECT_TRUE(contains(test::run_tool("rna-import", {output, "-o", bare}).err, "needs no import"));
}

}  // namespace
}  // namespace stemloop
