// Against what AIDO.RNA's own code computes from the same seeded weights.
#include <gtest/gtest.h>

#include "lm/embedder.hpp"
#include "lm/encoder.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/seeded_weights.hpp"

namespace stemloop::lm {
namespace {

constexpr const char* kMir21 = "UAGCUUAUCAGACUGAUGUUGA";
constexpr weights::LanguageArchitecture kMars{.blocks = 6,
                                              .width = 128,
                                              .heads = 8,
                                              .ffn_width = 320,
                                              .rms_norm = true,
                                              .linear_bias = false};

std::string data(const std::string& name) { return test::source_path("test/data/" + name); }

class LanguageParity : public testing::Test {
 protected:
  // The manifest's tensors that this architecture has.
  std::string write_model(const std::string& name, const weights::LanguageArchitecture& sizes,
                          uint64_t seed = 0) const {
    const weights::Layout layout = weights::language_layout(sizes);
    test::Manifest manifest = test::read_manifest(data("manifests/" + name + ".tsv.gz"));
    std::erase_if(manifest, [&](const test::ManifestRow& row) {
      return std::ranges::count(layout, row.name, &weights::TensorSpec::name) == 0;
    });
    std::string path = scratch.path(name + ".safetensors");
    weights::write_language_model(path, {name, sizes, "none", ""},
                                  test::SeededWeights(manifest, seed).tensors());
    return path;
  }

  [[nodiscard]] test::Result check_mars(const std::string& fixture, const std::string& fasta,
                                        uint64_t seed = 0) const {
    return test::run({test::helper_path("parity"), write_model("aido_rna_1m_mars", kMars, seed),
                      fixture, fasta});
  }

  test::Scratch scratch;
  std::string mars_fixture = data("language/aido_rna_1m_mars.safetensors");
};

TEST_F(LanguageParity, TheCommandPassesTheRightWeightsAndNoOthers) {
  const std::string fasta = data("language/sequences.fasta");
  const test::Result result = check_mars(mars_fixture, fasta);
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_TRUE(test::contains(result.out, "masked.logits_tied"));
  EXPECT_EQ(check_mars(mars_fixture, fasta, /*seed=*/1).status, 1);
}

TEST_F(LanguageParity, TheWholeMarsFixtureMatches) {
  SKIP_WITHOUT_SHARED("reference/lm");
  const test::Result result =
      check_mars(test::shared_path("reference/lm/aido_rna_1m_mars/fixture.safetensors"),
                 test::shared_path("reference/lm/sequences.fasta"));
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(LanguageParity, EmbeddingsAreTheFinalRowsOfTheNucleotides) {
  const io::Safetensors model(write_model("aido_rna_1m_mars", kMars));
  const Tensor expected = nn::map_tensors(io::Safetensors(mars_fixture)).at("mir21.hidden_final");
  for (const auto& [dtype, tolerance] : {std::pair{at::kFloat, 1e-4}, {at::kBFloat16, 0.15}}) {
    const Embedder embedder(model, {at::kCPU, dtype});
    const Tensor rows = at::tensor(embedder.embed({"GGC", kMir21})[1].rows);
    EXPECT_LT((rows - expected.slice(0, 1, -1).flatten()).abs().max().item<double>(), tolerance);
  }
}

// The large models have LayerNorm and biases. One block of them takes a fraction of a second.
TEST_F(LanguageParity, TheFirstBlockOf650MMatches) {
  const weights::LanguageArchitecture sizes{.blocks = 1};
  const nn::NamedTensors tensors =
      nn::map_tensors(io::Safetensors(write_model("aido_rna_650m", sizes)));
  std::vector<BlockTrace> trace;
  Encoder(nn::Scope(tensors, {}), sizes)(pack({tokenise(kMir21)}, at::kCPU), &trace);
  const io::Safetensors fixture(data("language/aido_rna_650m_every_17th_channel.safetensors"));
  const Tensor expected = nn::map_tensors(fixture).at("mir21.hidden_layer1");
  EXPECT_LT((trace[0].output.slice(1, 0, sizes.width, 17) - expected).abs().max().item<double>(),
            1e-4);
}

}  // namespace
}  // namespace stemloop::lm
