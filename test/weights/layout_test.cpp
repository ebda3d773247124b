#include "weights/layout.hpp"

#include <gmock/gmock.h>

#include <map>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/seeded_weights.hpp"
#include "weights/aido.hpp"
#include "weights/protenix.hpp"

namespace stemloop::weights {
namespace {

using test::contains;
using test::error_from;

// Names and shapes without values.
io::TensorViews manifest_tensors(const std::string& name) {
  io::TensorViews tensors;
  for (const auto& row :
       test::read_manifest(test::source_path("test/data/manifests/" + name + ".tsv.gz"))) {
    tensors[row.name].shape = row.shape;
  }
  return tensors;
}

TEST(Layout, EveryProtenixManifestIsRecognisedAndMatched) {
  ASSERT_EQ(protenix_models().size(), 6);
  for (const FoldModel& model : protenix_models()) {
    SCOPED_TRACE(model.name);
    io::TensorViews tensors = manifest_tensors(model.name);
    const size_t idle = model.architecture.template_blocks == 0 ? 7 : 0;
    const Layout layout = fold_layout(model.architecture);
    EXPECT_EQ(layout.size(), tensors.size() - idle);
    EXPECT_EQ(recognise_protenix("renamed.pt", tensors).name, model.name);
    EXPECT_EQ(compare(layout, tensors).text(), "");
  }
}

TEST(Layout, EveryAidoManifestIsRecognisedAndMatched) {
  struct Case {
    std::string manifest, name;
    int heads;
    int64_t parameters;
  };
  const test::Scratch no_config;
  for (const Case& expected : {Case{"aido_rna_1m_mars", "AIDO.RNA-1M-MARS", 8, 1'150'864},
                               Case{"aido_rna_650m", "AIDO.RNA-650M", 20, 648'372'368},
                               Case{"aido_rna_1b600m", "AIDO.RNA-1.6B", 32, 1'611'593'744}}) {
    io::TensorViews tensors = manifest_tensors(expected.manifest);
    const LanguageModel model = recognise_aido(no_config.path(), tensors);
    const Layout layout = language_layout(model.architecture);
    EXPECT_EQ(model.name, expected.name);
    EXPECT_EQ(model.architecture.heads, expected.heads);
    EXPECT_EQ(compare(layout, tensors).text(), "");
    EXPECT_EQ(count_values(layout), expected.parameters);
  }
}

TEST(Layout, ModelsThatNeedProteinEmbeddingsAreRefused) {
  io::TensorViews tensors = manifest_tensors("protenix_mini_default_v0.5.0");
  tensors["input_embedder.linear_esm.weight"].shape = {449, 2560};
  EXPECT_TRUE(
      contains(error_from([&] { recognise_protenix("protenix_mini_esm_v0.5.0.pt", tensors); }),
               "needs a protein language model"));
}

TEST(Layout, FollowsTheArchitecture) {
  const Layout layout = fold_layout(
      {.c_s = 48, .c_z = 24, .c_input = 10, .template_blocks = 0, .msa_blocks = 0, .lm_width = 7});
  std::map<std::string, std::vector<int64_t>> shapes;
  for (const TensorSpec& spec : layout) {
    shapes[spec.name] = spec.shape;
    EXPECT_FALSE(spec.name.starts_with("msa_") || spec.name.starts_with("template_")) << spec.name;
  }
  using testing::ElementsAre;
  EXPECT_THAT(shapes["fusion.single_conditioning.add.value.weight"], ElementsAre(48, 7));
  EXPECT_THAT(shapes["linear_no_bias_sinit.weight"], ElementsAre(48, 75));
  EXPECT_THAT(shapes["pairformer_stack.blocks.0.tri_mul_in.linear_a_p.weight"],
              ElementsAre(24, 24));
}

TEST(Layout, ImpossibleSizesAreNamed) {
  EXPECT_EQ(error_from([] { fold_layout({.c_s = 100}); }),
            "c_s (100) must be a multiple of single_heads (16)");
  EXPECT_EQ(error_from([] { language_layout({.heads = 0}); }), "heads is 0, expected 1 to 65536");
}

TEST(Layout, DifferencesNameEachTensor) {
  const Layout layout = {{"a", {2}}, {"b", {2, 3}}, {"c", {1}}};
  const io::TensorViews tensors = {{"b", {io::Dtype::kF32, {3, 2}, {}}},
                                   {"c", {io::Dtype::kI64, {1}, {}}},
                                   {"d", {io::Dtype::kF16, {1}, {}}}};
  EXPECT_EQ(compare(layout, tensors).text(),
            "1 missing: a; 1 unexpected: d; 1 of the wrong shape: b (3x2, expected 2x3); "
            "1 not F32, F16 or BF16: c (I64)");
}

}  // namespace
}  // namespace stemloop::weights
