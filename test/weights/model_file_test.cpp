#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/seeded_weights.hpp"
#include "weights/fold_model.hpp"
#include "weights/language_model.hpp"

namespace stemloop::weights {
namespace {

using test::contains;
using test::error_from;

// No size is the default, so one that the file fails to record cannot go unnoticed.
FoldModel small_model() {
  return {.name = "small \"fused\"",
          .architecture = {1, 6, 4, 3, 4, 2, 2, 1, 2, 1, 3, 6, 3, 2,
                           5, 2, 3, 2, 1, 3, 2, 8, 5, 1, 2, 1, 7},
          .sampling = {3, 20, 2, 0.1, 1.0 / 3, 4, 64, 0.4},
          .uses_rna_alignments = true,
          .language_model = "lm",
          .language_model_hash = "abc",
          .training_cutoff = "2020-01-01",
          .licence = "CC0"};
}

class ModelFile : public testing::Test {
 protected:
  void SetUp() override { write_fold_model(path, model, weights.tensors()); }

  std::string error_with(const std::string& key, const std::string& value) {
    io::Metadata metadata = io::Safetensors(path).metadata();
    metadata[key] = value;
    io::write_safetensors(other, weights.tensors(), metadata);
    return error_from([&] { describe_fold_model(io::Safetensors(other)); });
  }

  test::Scratch scratch;
  std::string path = scratch.path("model.safetensors");
  std::string other = scratch.path("other.safetensors");
  FoldModel model = small_model();
  test::Manifest manifest = test::manifest_for(fold_layout(model.architecture));
  test::SeededWeights weights{manifest};
};

TEST_F(ModelFile, KeepsTheWholeDescription) {
  const FoldModel read = describe_fold_model(io::Safetensors(path));
  EXPECT_EQ(read.hash.size(), 32);
  model.hash = read.hash;
  EXPECT_TRUE(read == model);
}

TEST_F(ModelFile, HashFollowsTheValuesAlone) {
  const auto hash_of = [&](uint64_t seed) {
    write_fold_model(other, model, test::SeededWeights(manifest, seed).tensors());
    return describe_fold_model(io::Safetensors(other)).hash;
  };
  model.name = "renamed";
  const std::string hash = describe_fold_model(io::Safetensors(path)).hash;
  EXPECT_EQ(hash_of(0), hash);
  EXPECT_NE(hash_of(1), hash);
}

TEST_F(ModelFile, FalseDescriptionsAreRefused) {
  EXPECT_TRUE(contains(error_with("c_z", "8"), "of the wrong shape"));
  EXPECT_TRUE(contains(error_with("c_z", "4.5"), "c_z cannot be '4.5'"));
  EXPECT_TRUE(contains(error_with("pairformer_blocks", "2000000000"), "expected 0 to 256"));
  EXPECT_TRUE(contains(error_with("gamma0", "nan"), other + ": gamma0 is nan"));
  EXPECT_TRUE(contains(error_with("format_version", "2"), "version"));
  EXPECT_TRUE(
      contains(error_from([&] { describe_language_model(io::Safetensors(path)); }), "fold_model"));
}

TEST_F(ModelFile, BareCheckpointsAreSentToTheImporter) {
  io::write_safetensors(other, weights.tensors(), {});
  EXPECT_TRUE(
      contains(error_from([&] { describe_fold_model(io::Safetensors(other)); }), "rna-import"));
}

TEST_F(ModelFile, IncompleteModelsAreNotWritten) {
  io::TensorViews tensors = weights.tensors();
  const std::string name = "fusion.single_conditioning.add.value.weight";
  tensors.erase(name);
  EXPECT_TRUE(
      contains(error_from([&] { write_fold_model(other, model, tensors); }), "1 missing: " + name));
  EXPECT_FALSE(std::filesystem::exists(other));
}

}  // namespace
}  // namespace stemloop::weights
