#include <filesystem>

#include <gtest/gtest.h>

#include "../lm/tiny_model.hpp"
#include "io/table.hpp"
#include "seq/embedding.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace stemloop::test {
namespace {

class RnaEmbed : public testing::Test {
 protected:
  [[nodiscard]] Result embed(const std::string& fasta, const std::string& folder) const {
    return run_tool("rna-embed", {"--model", model, "-", "-o", scratch.path(folder)}, fasta);
  }

  Scratch scratch;
  std::string model = write_tiny_language_model(scratch.path("lm.safetensors"));
};

TEST_F(RnaEmbed, WritesOneRowPerNucleotideAndNamesTheModelAndItsLicence) {
  const Result result = embed(">a\nGGGAAAUCCC\n", "out");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(contains(result.err, "using tiny-seeded"));
  EXPECT_TRUE(contains(result.err, "non-commercial"));
  const seq::Embedding embedding = seq::read_embedding(scratch.path("out/a.emb"));
  EXPECT_EQ(embedding.sequence, "GGGAAAUCCC");
  EXPECT_EQ(embedding.rows.size(), 10 * 16);
  EXPECT_EQ(embedding.model_hash, weights::describe_language_model(io::Safetensors(model)).hash);

  ASSERT_EQ(embed("\xEF\xBB\xBF>a typed\r\ngggaa\r\n\r\nAT CCC", "typed").status, 0);
  EXPECT_EQ(read_file(scratch.path("typed/a.emb")), read_file(scratch.path("out/a.emb")));
}

TEST_F(RnaEmbed, ABadRecordOrARepeatedNameCostsNoOtherRecord) {
  const Result result = embed(">a\nACGU\n>gapped\nAC-GU\n>a\nGGCCA\n>../up\nUUU\n", "out");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "record gapped"));
  std::vector<std::string> found;
  for (const auto& row : io::read_table(scratch.path("out/embeddings.tsv"), {"status"}, {"file"})) {
    EXPECT_EQ(row.cells[1].find('/'), std::string::npos);
    found.push_back(row.cells[0] == "ok"
                        ? seq::read_embedding(scratch.path("out/" + row.cells[1])).sequence
                        : row.cells[0]);
  }
  EXPECT_EQ(found, (std::vector<std::string>{"ACGU", "failed", "GGCCA", "UUU"}));
}

TEST_F(RnaEmbed, ABadFileLeavesNoOutput) {
  EXPECT_EQ(embed("ACGU\n", "out").status, 1);
  model = scratch.write("lm.safetensors", read_file(model).substr(0, 5000));
  const Result result = embed(">a\nACGU\n", "out");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "lm.safetensors"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("out")));
}

TEST_F(RnaEmbed, ADamagedEmbeddingIsRefused) {
  const std::string path = scratch.path("a.emb");
  seq::write_embedding(path, {"AC", "model", "1234", 2, {1, 2, 3, 4}}, "fp32");
  EXPECT_EQ(seq::read_embedding(path).rows, (std::vector<float>{1, 2, 3, 4}));
  std::string bytes = read_file(path);
  bytes.back() ^= 1;
  EXPECT_TRUE(contains(error_from([&] { seq::read_embedding(scratch.write("b.emb", bytes)); }),
                       "b.emb: is damaged"));
  EXPECT_TRUE(contains(error_from([&] { seq::read_embedding(model); }), "embedding"));
}

}  // namespace
}  // namespace stemloop::test
