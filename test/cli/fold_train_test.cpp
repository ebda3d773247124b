#include <gtest/gtest.h>

#include "io/table.hpp"
#include "nn/parameters.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::test {
namespace {

constexpr const char* kRecipe = R"(base = small
[model]
language_model = ""
[architecture]
c_s = 24
c_z = 16
c_input = 16
c_atom = 16
atom_heads = 2
c_token = 24
atom_blocks = 1
pairformer_blocks = 1
diffusion_blocks = 1
[sampling]
cycles = 1
steps = 5
[batch]
crop_tokens = 10
[step]
cycles = 2
diffusion_samples = 2
rollout_steps = 2
match_symmetric_atoms = true
[train]
steps = 60
warmup_steps = 5
rate = 0.02
log_every = 10
)";

class RnaFoldTrain : public testing::Test {
 protected:
  RnaFoldTrain() {
    scratch.write_gzip("set/s2m.pdb.gz", read_file(source_path("examples/s2m_1xjr.pdb")));
  }

  [[nodiscard]] Result train(const std::string& folder, std::vector<std::string> words = {}) const {
    words.insert(words.end(), {"--recipe", recipe, "--data", scratch.path("set"), "--device", "cpu",
                               "--threads", "1", "-o", scratch.path(folder)});
    return run_tool("rna-fold-train", words);
  }

  [[nodiscard]] std::string model(const std::string& folder) const {
    return scratch.path(folder + "/model.safetensors");
  }

  Scratch scratch;
  std::string recipe = scratch.write("recipe.ini", kRecipe);
};

TEST_F(RnaFoldTrain, LearnsResumesExactlyAndGivesAModelThatPredicts) {
  const Result result = train("whole");
  ASSERT_EQ(result.status, 0) << result.err;
  const auto rows = io::read_table(scratch.path("whole/log.tsv"), {"distogram", "mse", "resolved"});
  ASSERT_EQ(rows.size(), 6);
  for (int term = 0; term < 3; ++term) {
    EXPECT_LT(std::stod(rows.back().cells[term]), 0.85 * std::stod(rows.front().cells[term]))
        << term;
  }

  ASSERT_EQ(train("parts", {"--max-steps", "25"}).status, 0);
  EXPECT_TRUE(read_file(model("parts")) != read_file(model("whole")));
  EXPECT_TRUE(contains(train("parts").err, "resuming from step 25"));
  EXPECT_TRUE(read_file(model("parts")) == read_file(model("whole")));

  const Result predicted =
      run_tool("rna-fold-predict", {"--model", model("whole"), "-", "-o", scratch.path("out")},
               ">a\nGGCAUCC\n");
  EXPECT_EQ(predicted.status, 0) << predicted.err;
  EXPECT_TRUE(contains(read_file(scratch.path("out/a/model_1.cif")), "ATOM"));
}

TEST_F(RnaFoldTrain, ContinuesFromAModelAndAddsFusion) {
  ASSERT_EQ(train("first", {"--max-steps", "10"}).status, 0);
  const Result result = train("second", {"--model", model("first"), "--lm", "bundled", "--seed",
                                         "9", "--set", "train.rate=0.0001", "--max-steps", "2"});
  ASSERT_EQ(result.status, 0) << result.err;
  const io::Safetensors file(model("second"));
  EXPECT_EQ(weights::describe_fold_model(file).language_model, "bundled-lm");
  const nn::NamedTensors after = nn::map_tensors(file);
  EXPECT_GT(after.at(weights::kFusionWeight).abs().max().item<float>(), 0);
  // Two steps at this rate move a weight by far less than a fresh start would.
  for (const auto& [name, before] : nn::map_tensors(io::Safetensors(model("first")))) {
    EXPECT_LT((after.at(name) - before).abs().max().item<float>(), 1e-3) << name;
  }
}

TEST_F(RnaFoldTrain, NamesWhatIsWrongAndWritesNoModel) {
  for (const auto& [setting, message] :
       {std::pair{"step.cycle=2", "step.cycles"},
        {"architecture.c_z=15", "multiples of their numbers of heads"},
        {"step.pair_dropout=1", "below 1"}}) {
    const Result result = train("bad", {"--set", setting});
    EXPECT_NE(result.status, 0);
    EXPECT_TRUE(contains(result.err, message));
  }
  scratch.write("set/s2m.pdb.gz", "not a structure");
  const Result result = train("bad");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "s2m.pdb.gz"));
  EXPECT_FALSE(std::filesystem::exists(model("bad")));
}

TEST_F(RnaFoldTrain, AStartingModelIsNeitherForgottenNorMismatched) {
  const auto finetune = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"--recipe", "finetune", "--data", scratch.path("set"), "--max-steps",
                               "1", "--set", "batch.crop_tokens=6", "-o", scratch.path("run")});
    return run_tool("rna-fold-train", words);
  };
  EXPECT_EQ(finetune({}).status, 2);
  EXPECT_TRUE(contains(train("run", {"--model", "bundled"}).err, "another architecture"));

  const Result result = finetune({"--model", "bundled", "--set", "sampling.steps=7"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(weights::describe_fold_model(io::Safetensors(model("run"))).sampling.steps, 7);
  EXPECT_TRUE(contains(read_file(scratch.path("run/recipe.ini")), "language_model = bundled-lm"));
}

TEST_F(RnaFoldTrain, TheShippedRecipesRun) {
  for (const std::string name : {"small", "bundled", "finetune"}) {
    std::vector<std::string> words{"--recipe",    name,
                                   "--data",      scratch.path("set"),
                                   "--max-steps", "1",
                                   "--set",       "batch.crop_tokens=6",
                                   "-o",          scratch.path(name)};
    if (name != "small") words.insert(words.end(), {"--model", "bundled"});
    const Result result = run_tool("rna-fold-train", words);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(weights::describe_fold_model(io::Safetensors(model(name))).architecture.c_z, 32);
  }
}

}  // namespace
}  // namespace stemloop::test
