#include "lm/embedder.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "lm/encoder.hpp"
#include "lm/windows.hpp"
#include "support/files.hpp"
#include "tiny_model.hpp"

namespace stemloop::lm {
namespace {

// Twice the distance from a row to a window's centre.
int64_t off_centre(int64_t row, const Window& window) {
  return std::abs((2 * row) + 1 - ((2 * window.start) + window.length));
}

TEST(Windows, KeepEachRowOnceFromWhereItIsMostCentral) {
  for (const int64_t limit : {1, 7, 40, 1022}) {
    for (const int64_t length : {1, 7, 8, 41, 61, 1022, 1023, 1533, 1534, 3001}) {
      if (length > 100 * limit) continue;
      SCOPED_TRACE(testing::Message() << length << " in windows of " << limit);
      const std::vector<Window> all = windows(length, limit);
      EXPECT_EQ(all.size() == 1, length <= limit);
      int64_t row = 0;
      for (const Window& window : all) {
        EXPECT_EQ(window.length, std::min(length, limit));
        ASSERT_EQ(window.keep_from, row);
        ASSERT_LE(window.start, row);
        ASSERT_LE(window.keep_to, window.start + window.length);
        for (; row < window.keep_to; ++row) {
          for (const Window& other : all)
            ASSERT_LE(off_centre(row, window), off_centre(row, other));
        }
      }
      EXPECT_EQ(row, length);
      EXPECT_EQ(all.back().start + all.back().length, length);
    }
  }
}

class Embedding : public testing::Test {
 protected:
  // The network on this one sequence, without the first and last tokens' rows.
  [[nodiscard]] Tensor alone(const std::string& sequence) const {
    const nn::NamedTensors tensors = nn::map_tensors(file);
    const Encoder encoder(nn::Scope(tensors, {}), embedder.model().architecture);
    return encoder(pack({tokenise(sequence)}, at::kCPU)).slice(0, 1, -1);
  }

  static double error(const seq::Embedding& embedding, const Tensor& expected) {
    const Tensor rows = at::tensor(embedding.rows).view({-1, embedding.width});
    return rows.sizes() == expected.sizes() ? (rows - expected).abs().max().item<double>()
                                            : INFINITY;
  }

  test::Scratch scratch;
  io::Safetensors file{test::write_tiny_language_model(scratch.path("lm.safetensors"))};
  Embedder embedder{file, {}};
  Random random{5};
};

TEST_F(Embedding, BatchNeighboursChangeOnlyRounding) {
  std::vector<std::string> sequences(250);  // Three batches.
  for (std::string& sequence : sequences) sequence = test::random_rna(1 + random.below(40), random);
  const std::vector<seq::Embedding> embeddings = embedder.embed(sequences);
  ASSERT_EQ(embeddings.size(), sequences.size());
  for (size_t i = 0; i < sequences.size(); ++i) {
    EXPECT_EQ(embeddings[i].sequence, sequences[i]);
    EXPECT_LT(error(embeddings[i], alone(sequences[i])), 1e-5);
  }
  EXPECT_TRUE(embedder.embed({}).empty());
}

TEST_F(Embedding, ALongChainIsJoinedFromTheMiddlesOfItsWindows) {
  const std::string chain = test::random_rna(80, random);
  const Tensor expected = at::cat({alone(chain.substr(0, 40)).slice(0, 0, 30),
                                   alone(chain.substr(20, 40)).slice(0, 10, 30),
                                   alone(chain.substr(40, 40)).slice(0, 10, 40)});
  EXPECT_LT(error(embedder.embed({"ACGU", chain})[1], expected), 1e-5);
}

}  // namespace
}  // namespace stemloop::lm
