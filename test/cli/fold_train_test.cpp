#include <filesystem>
#include <future>

#include "fold_train_fixture.hpp"
#include "train/lifeline.hpp"

namespace stemloop::test {
namespace {

namespace fs = std::filesystem;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Everything at once: three stages, dropout, chunks, recomputation and validation.
const Words kThreeStages{"--lm",
                         "bundled",
                         "fusion.position=initial_single",
                         "adapters.steps=4",
                         "train.steps=8",
                         "confidence.steps=4",
                         "train.batch=2",
                         "train.optimizer=adam",
                         "train.rate=0.002",
                         "step.diffusion_chunk=1",
                         "step.recompute=true",
                         "step.pair_dropout=0.2",
                         "step.rollout_every=3",
                         "validation.share=0.4",
                         "train.validate_every=4"};

TEST_F(RnaFoldTrain, LearnsResumesExactlyAndGivesAModelThatPredicts) {
  succeed("whole");
  const auto rows =
      io::read_table(scratch.path("whole/train/log.tsv"), {"distogram", "mse", "resolved"});
  ASSERT_EQ(rows.size(), 6);
  for (int term = 0; term < 3; ++term) {
    EXPECT_LT(std::stod(rows.back().cells[term]), 0.85 * std::stod(rows.front().cells[term]))
        << term;
  }
  EXPECT_TRUE(contains(read_file(scratch.path("whole/train/loss.svg")), "distogram"));

  succeed("parts", {"--max-steps", "25"});
  EXPECT_TRUE(read_file(model("parts")) != read_file(model("whole")));
  EXPECT_TRUE(contains(succeed("parts").err, "resuming from step 25"));
  EXPECT_TRUE(read_file(model("parts")) == read_file(model("whole")));

  const Result predicted =
      run_tool("rna-fold-predict", {"--model", model("whole"), "-", "-o", scratch.path("out")},
               ">a\nGGCAUCC\n");
  EXPECT_EQ(predicted.status, 0) << predicted.err;
  EXPECT_TRUE(contains(read_file(scratch.path("out/a/model_1.cif")), "ATOM"));
}

TEST_F(RnaFoldTrain, KilledInEveryStageItEndsWithTheSameBytes) {
  succeed("base", {"--max-steps", "20"});
  const Words settings = kThreeStages + Words{"--model", model("base"), "--data", write_fragments(),
                                              "train.checkpoint_minutes=0"};
  succeed("whole", settings);
  // Kills the run as soon as the stage has a checkpoint.
  const std::string watcher =
      R"(file=$1; shift; "$@" & while [ ! -e "$file" ] && kill -0 $!; do :; done; kill -9 $!; wait $!)";
  for (const std::string stage : {"adapters", "train", "confidence"}) {
    const std::string checkpoint = scratch.path("killed/" + stage + "/checkpoint.safetensors");
    EXPECT_EQ(
        run(Words{"bash", "-c", watcher, "-", checkpoint} + command("killed", settings)).status,
        128 + 9);
    EXPECT_FALSE(fs::exists(model("killed")));
  }
  succeed("killed", settings);
  for (const std::string file : {"/model.safetensors", "/before_after_targets.tsv"}) {
    EXPECT_TRUE(read_file(scratch.path("killed" + file)) ==
                read_file(scratch.path("whole" + file)));
  }
  EXPECT_EQ(changed("whole/train", "whole/confidence"), std::set<std::string>{"confidence_head"});
}

TEST_F(RnaFoldTrain, TwoProcessesGiveTheWeightsOfOne) {
  succeed("base", {"--max-steps", "20"});
  const Words settings =
      kThreeStages + Words{"--model", model("base"), "--data", write_fragments()};
  const Result alone = succeed("one", settings);
  const int port = train::port_of(train::listen_on(0, /*loopback_only=*/true));
  const auto process = [&](int rank) {
    return run(Words{"env", cat("RANK=", rank), "WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1",
                     cat("MASTER_PORT=", port)} +
               command("two", settings));
  };
  std::future<Result> second = std::async(std::launch::async, process, 1);
  const Result first = process(0);
  ASSERT_EQ(first.status, 0) << first.err;
  ASSERT_EQ(second.get().status, 0);
  EXPECT_EQ(first.out, alone.out);

  const nn::NamedTensors base = tensors("base");
  const nn::NamedTensors two = tensors("two");
  double moved = 0;
  double apart = 0;
  for (const auto& [name, value] : tensors("one")) {
    moved += (base.contains(name) ? value - base.at(name) : value).abs().sum().item<double>();
    apart += (value - two.at(name)).abs().sum().item<double>();
  }
  // Other data in one part of one step would be about a tenth.
  EXPECT_LT(apart / moved, 1e-4);
}

TEST_F(RnaFoldTrain, FinetuningHoldsClustersOutAndSaysWhetherItHelped) {
  succeed("base", {"--max-steps", "5", "sampling.steps=20"});
  const Words settings{"--recipe",
                       "finetune",
                       "--model",
                       model("base"),
                       "--data",
                       write_fragments(),
                       "validation.share=0.6",
                       "train.validate_every=10",
                       "step.rollout_steps=0"};
  // A model of five steps has much to gain from any RNA.
  const Result result = succeed("gains", settings + Words{"train.steps=80", "train.rate=0.01"});
  EXPECT_EQ(result.out, read_file(scratch.path("gains/before_after.tsv")));
  const auto verdicts =
      io::read_table(scratch.path("gains/before_after.tsv"), {"measure", "clusters", "change"});
  EXPECT_EQ(verdicts.at(1).cells[0], "lddt");
  EXPECT_EQ(verdicts.at(1).cells[1], "3");
  EXPECT_GT(std::stod(verdicts.at(1).cells[2]), 0);

  // At this rate nothing gains, so the start is kept.
  const Result ruined = succeed(
      "ruined", Words{"--recipe", "finetune", "--model", model("gains"), "--data",
                      scratch.path("fragments"), "train.validate_every=2", "train.rate=20"});
  EXPECT_TRUE(contains(ruined.err, "stopping early"));
  EXPECT_TRUE(changed("gains", "ruined").empty());
  EXPECT_TRUE(contains(ruined.out, "unchanged"));

  EXPECT_TRUE(contains(succeed("lone", {"--recipe", "finetune", "--model", model("base"),
                                        "batch.crop_tokens=6", "train.steps=1"})
                           .err,
                       "can be held out"));
}

TEST_F(RnaFoldTrain, AFinishedRunTakesAConfidenceStageLater) {
  succeed("run", {"train.steps=4"});
  EXPECT_TRUE(
      contains(succeed("run", {"train.steps=4", "confidence.steps=2"}).err, "already complete"));
  EXPECT_TRUE(
      contains(train("run", {"train.steps=4", "confidence.steps=2", "--max-steps", "3"}).err,
               "already past"));
  EXPECT_EQ(changed("run/train", "run"), std::set<std::string>{"confidence_head"});
}

TEST_F(RnaFoldTrain, ADivergedModelScoresNothingAndTheStartIsKept) {
  succeed("base", {"--max-steps", "5", "sampling.steps=20"});
  const Result result =
      succeed("run", {"--recipe", "finetune", "--model", model("base"), "--data", write_fragments(),
                      "train.validate_every=1", "train.rate=1e30"});
  EXPECT_TRUE(contains(result.err, "is not finite, and scores 0"));
  EXPECT_TRUE(changed("base", "run").empty());
}

TEST_F(RnaFoldTrain, LowRankTrainingChangesMatricesByThatRankAndNothingElse) {
  succeed("base", {"--max-steps", "20"});
  succeed("low", {"--recipe", "finetune-low-rank", "--model", model("base"), "train.low_rank=2",
                  "train.steps=4", "train.rate=0.05", "batch.crop_tokens=10"});
  const nn::NamedTensors before = tensors("base");
  int matrices = 0;
  for (const auto& [name, value] : tensors("low")) {
    const Tensor change = value - before.at(name);
    if (!change.any().item<bool>()) continue;
    ASSERT_EQ(change.dim(), 2) << name;
    EXPECT_LT(at::linalg_svdvals(change)[2].item<double>(), 1e-5) << name;  // fp32 rounding.
    ++matrices;
  }
  EXPECT_GT(matrices, 50);
  EXPECT_LT(fs::file_size(scratch.path("low/train/checkpoint.safetensors")),
            fs::file_size(scratch.path("base/train/checkpoint.safetensors")) / 2);
}

TEST_F(RnaFoldTrain, AlignmentsAreUsedAndRecordedUnlessTheRecipeDeclines) {
  const std::string query = read_file(source_path("examples/s2m.a3m"));
  scratch.write("msa/any_name.a3m", query);
  const Result made = run_tool("rna-data", {"structures", scratch.path("set"), "--msa",
                                            scratch.path("msa"), "-o", scratch.path("aligned")});
  ASSERT_EQ(made.status, 0) << made.err;
  const Words deep{"architecture.msa_blocks=2", "architecture.c_msa=8", "train.steps=5"};
  succeed("with", deep + Words{"--data", scratch.path("aligned")});
  succeed("declined", deep + Words{"--data", scratch.path("aligned"), "data.alignments=none"});
  succeed("without", deep);
  EXPECT_TRUE(description("with").uses_rna_alignments);
  EXPECT_FALSE(description("declined").uses_rna_alignments);
  EXPECT_TRUE(changed("without", "with").contains("msa_module"));
  EXPECT_TRUE(changed("without", "declined").empty());
  succeed("tuned", {"--recipe", "confidence", "--model", model("declined"), "--data",
                    scratch.path("aligned"), "confidence.steps=1", "batch.crop_tokens=8"});
  EXPECT_FALSE(description("tuned").uses_rna_alignments);
  EXPECT_TRUE(contains(train("needed", {"data.alignments=required"}).err, "--msa"));
}

TEST_F(RnaFoldTrain, EmbeddingsAreComputedOnceOrTakenFromRnaEmbed) {
  const Words fused{"--lm", "bundled", "train.steps=6"};
  EXPECT_TRUE(contains(succeed("own", fused + Words{"--max-steps", "3"}).err, "computing embed"));
  EXPECT_FALSE(contains(succeed("own", fused + Words{"--max-steps", "4"}).err, "computing embed"));
  fs::resize_file(fs::directory_iterator(scratch.path("own/embeddings"))->path(), 0);
  EXPECT_TRUE(contains(succeed("own", fused).err, "computing embed"));

  ASSERT_EQ(
      run_tool("rna-data", {"structures", scratch.path("set"), "-o", scratch.path("made")}).status,
      0);
  ASSERT_EQ(
      run_tool("rna-embed", {"--device", "cpu", "--threads", "1",
                             scratch.path("made/sequences.fasta"), "-o", scratch.path("features")})
          .status,
      0);
  succeed("given", fused + Words{"--features", scratch.path("features")});
  EXPECT_FALSE(fs::exists(scratch.path("given/embeddings")));
  EXPECT_TRUE(changed("own", "given").empty());
}

TEST_F(RnaFoldTrain, NamesWhatIsWrongAndWritesNoModel) {
  for (const auto& [setting, message] :
       {std::pair{"step.cycle=2", "step.cycles"},
        {"architecture.c_z=15", "multiples of their numbers of heads"},
        {"step.pair_dropout=1", "below 1"},
        {"fusion.position=trunk", "initial_single"},
        {"data.shortest=100", "leaves nothing to train on"},
        {"train.steps=0", "nothing to train"}}) {
    const Result result = train("bad", {setting});
    EXPECT_NE(result.status, 0);
    EXPECT_TRUE(contains(result.err, message));
  }
  scratch.write("set/s2m.pdb.gz", "not a structure");
  const Result result = train("bad");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "s2m.pdb.gz"));
  EXPECT_FALSE(fs::exists(model("bad")));
}

TEST_F(RnaFoldTrain, AStartingModelIsNeitherForgottenNorMismatchedNorReplaced) {
  const Words finetune{"--recipe", "finetune", "--max-steps", "1", "batch.crop_tokens=6"};
  EXPECT_EQ(train("run", finetune).status, 2);
  EXPECT_TRUE(contains(train("run", {"--model", "bundled"}).err, "another architecture"));
  EXPECT_TRUE(
      contains(train("run", finetune + Words{"--model", "bundled", "fusion.method=concat"}).err,
               "already fused"));

  succeed("run", finetune + Words{"--model", "bundled", "sampling.steps=7"});
  EXPECT_EQ(description("run").sampling.steps, 7);
  EXPECT_TRUE(contains(read_file(scratch.path("run/recipe.ini")), "language_model = bundled-lm"));
  EXPECT_TRUE(
      contains(train("run", finetune + Words{"--model", model("run")}).err, "would replace"));
}

TEST_F(RnaFoldTrain, TheShippedRecipesRunAndCoverTableOne) {
  succeed("base", {"--max-steps", "3"});
  scratch.write("msa/s2m.a3m", read_file(source_path("examples/s2m.a3m")));
  run_tool("rna-data", {"structures", scratch.path("set"), "--msa", scratch.path("msa"), "-o",
                        scratch.path("aligned")});
  std::set<std::string> rows;
  for (const auto& file : fs::directory_iterator(source_path("share/recipes/fold"))) {
    const std::string name = file.path().stem();
    SCOPED_TRACE(name);
    Words words{"--recipe",
                name,
                "--data",
                scratch.path("aligned"),
                "--max-steps",
                "1",
                "batch.crop_tokens=6",
                "train.batch=1",
                "confidence.sampler_steps=3"};
    if (name.starts_with("paper")) {
      words = words + Words{"--model", model("base")};
      if (!name.starts_with("paper-baseline")) words = words + Words{"--lm", "bundled"};
    } else if (name != "small") {
      words = words + Words{"--model", "bundled"};
    }
    succeed(name, words);
    const weights::FoldModel made = description(name);
    const weights::FoldArchitecture& a = made.architecture;
    if (!name.starts_with("paper-")) continue;
    rows.insert(cat(a.lm_width > 0 ? a.fusion_position + " " + a.fusion_method : "none",
                    made.uses_rna_alignments ? " MSA" : ""));
  }
  EXPECT_EQ(rows, (std::set<std::string>{
                      "none", "none MSA", "input_single add", "input_single cross_attention",
                      "initial_single add", "initial_single add MSA", "initial_single concat",
                      "initial_single cross_attention", "initial_single cross_attention MSA",
                      "initial_pair add", "single_conditioning add", "single_conditioning add MSA",
                      "single_conditioning concat", "pair_conditioning add",
                      "pair_conditioning concat"}));
}

}  // namespace
}  // namespace stemloop::test
