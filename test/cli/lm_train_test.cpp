#include <cmath>
#include <filesystem>
#include <future>

#include <gtest/gtest.h>

#include "../lm/tiny_model.hpp"
#include "core/error.hpp"
#include "io/table.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "train/socket.hpp"

namespace stemloop::test {
namespace {

constexpr const char* kRecipe = R"(base = tiny
[model]
blocks = 1
width = 32
heads = 2
ffn_width = 32
[data]
batch_tokens = 512
batch_lengths = 2
held_out = 0.2
[train]
steps = 60
warmup_steps = 5
rate = 0.02
log_every = 20
validate_every = 20
)";

// Each sequence is made of A and U, or of G and C: only context can bring the loss towards ln 2.
std::string two_letter_sequences() {
  Random random(2);
  std::string fasta;
  for (int i = 0; i < 200; ++i) {
    fasta += cat(">", i, "\n");
    for (int k = 0; k < 20 + (i % 7); ++k) fasta += (i % 2 == 0 ? "AU" : "GC")[random.below(2)];
    fasta += "\n";
  }
  return fasta;
}

class RnaLmTrain : public testing::Test {
 protected:
  [[nodiscard]] Result train(const std::string& folder, const std::vector<std::string>& words = {},
                             std::vector<std::string> command = {}) const {
    command.insert(command.begin(), "env");  // What it holds so far are variables.
    command.insert(command.end(),
                   {tool_path("rna-lm-train"), "--recipe", recipe, "--data", data, "--device",
                    "cpu", "--threads", "1", "-o", scratch.path(folder)});
    command.insert(command.end(), words.begin(), words.end());
    return run(command);
  }

  Scratch scratch;
  std::string recipe = scratch.write("recipe.ini", kRecipe);
  std::string data = scratch.write_gzip("data.fa.gz", two_letter_sequences());
};

TEST_F(RnaLmTrain, LearnsFromContextResumesExactlyAndGivesAUsableModel) {
  const Result result = train("whole");
  ASSERT_EQ(result.status, 0) << result.err;
  const auto rows = io::read_table(scratch.path("whole/validation.tsv"), {"log_likelihood"});
  ASSERT_EQ(rows.size(), 4);
  // Without context the best is 1.33; a target that leaked would give nearly 0.
  EXPECT_NEAR(-std::stod(rows.back().cells[0]), std::log(2.0), 0.15);

  const std::string model = scratch.path("whole/model.safetensors");
  ASSERT_EQ(train("parts", {"--max-steps", "25"}).status, 0);
  EXPECT_NE(read_file(scratch.path("parts/model.safetensors")), read_file(model));
  EXPECT_TRUE(contains(train("parts").err, "resuming from step 25"));
  EXPECT_EQ(read_file(scratch.path("parts/model.safetensors")), read_file(model));
  EXPECT_TRUE(contains(train("parts", {"--seed", "7"}).err, "'seed = 7'"));

  EXPECT_EQ(io::Safetensors(model).tensor("cls.predictions.bias").dtype, io::Dtype::kF16);
  const Result embedded =
      run_tool("rna-embed", {"--model", model, "-", "-o", scratch.path("features")}, ">a\nAUUA\n");
  EXPECT_EQ(embedded.status, 0) << embedded.err;
}

TEST_F(RnaLmTrain, TwoProcessesGiveOnesModel) {
  const std::vector<std::string> words{"--set", "train.batch=2", "--precision",
                                       "fp32",  "--max-steps",   "10"};
  ASSERT_EQ(train("one", words).status, 0);
  const int port = train::port_of(train::listen_on(0, /*loopback_only=*/true));
  const auto process = [&](int rank) {
    return train(
        "two", words,
        {cat("RANK=", rank), "WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", cat("MASTER_PORT=", port)});
  };
  std::future<Result> second = std::async(std::launch::async, process, 1);
  EXPECT_EQ(process(0).status, 0);
  EXPECT_EQ(second.get().err, "");
  // A sum of two has only one order, so here even the rounding is the same.
  EXPECT_TRUE(read_file(scratch.path("one/model.safetensors")) ==
              read_file(scratch.path("two/model.safetensors")));
}

TEST_F(RnaLmTrain, ABadSettingIsNamedBeforeAnythingIsWritten) {
  for (const auto& [setting, word] : {std::pair{"train.rat=1", "train.rat"},
                                      {"model.heads=5", "heads"},
                                      {"data.mask_rate=15", "data.mask_rate"}}) {
    const Result result = train("run", {"--set", setting});
    EXPECT_NE(result.status, 0);
    EXPECT_TRUE(contains(result.err, word));
  }
  EXPECT_FALSE(std::filesystem::exists(scratch.path("run")));
}

}  // namespace
}  // namespace stemloop::test
