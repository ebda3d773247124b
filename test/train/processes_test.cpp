// Real processes of worker/main.cpp, on loopback.
#include <chrono>
#include <filesystem>
#include <future>
#include <set>

#include <gtest/gtest.h>

#include "columns.hpp"
#include "core/error.hpp"
#include "nn/parameters.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "train/lifeline.hpp"

namespace stemloop::train {
namespace {

using test::contains;
using test::Result;
using Words = std::vector<std::string>;
using Clock = std::chrono::steady_clock;

constexpr int kKilled = 128 + 9;

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class ManyProcesses : public testing::Test {
 protected:
  [[nodiscard]] Result work(const Words& variables, const std::string& folder,
                            const Words& settings) const {
    return test::run(Words{"env"} + variables +
                     Words{test::helper_path("train_worker"), "folder=" + scratch.path(folder)} +
                     recipe + settings);
  }

  static Words torchrun(int rank, int count, int port) {
    return {cat("RANK=", rank), cat("WORLD_SIZE=", count), "MASTER_ADDR=127.0.0.1",
            cat("MASTER_PORT=", port)};
  }

  static Words srun(int rank, int count, int port) {
    return {cat("SLURM_PROCID=", rank),
            cat("SLURM_LOCALID=", rank),
            cat("SLURM_STEP_NUM_TASKS=", count),
            "SLURM_STEP_NODELIST=localhost",
            "SLURM_STEP_NUM_NODES=1",
            cat("MASTER_PORT=", port)};
  }

  static int free_port() { return port_of(listen_on(0, /*loopback_only=*/true)); }

  // `last_only` goes to the last process alone.
  std::vector<Result> launch(int count, const std::string& folder, const Words& settings = {},
                             const Words& last_only = {}) {
    const int port = free_port();
    const Clock::time_point start = Clock::now();
    std::vector<std::future<Result>> running(count);
    for (int rank = 0; rank < count; ++rank) {
      running[rank] = std::async(std::launch::async, [&, rank] {
        return work(launcher(rank, count, port), folder,
                    rank == count - 1 ? settings + last_only : settings);
      });
    }
    std::vector<Result> results(count);
    for (int rank = 0; rank < count; ++rank) results[rank] = running[rank].get();
    seconds = std::chrono::duration<double>(Clock::now() - start).count();
    return results;
  }

  // Gives what the leader printed.
  Result succeed(int count, const std::string& folder, const Words& settings = {}) {
    const std::vector<Result> results =
        count == 0 ? std::vector{work({}, folder, settings)} : launch(count, folder, settings);
    for (const Result& result : results) {
      EXPECT_EQ(result.status, 0) << result.err;
      EXPECT_EQ(result.out, results[0].out);
      EXPECT_TRUE(&result == results.data() || result.err.empty()) << result.err;
    }
    return results[0];
  }

  [[nodiscard]] std::string model(const std::string& folder) const {
    return scratch.path(folder + "/model.safetensors");
  }

  void expect_same_to_rounding(const std::string& folder, const std::string& other) const {
    const nn::NamedTensors expected = nn::map_tensors(io::Safetensors(model(other)));
    for (const auto& [name, value] : nn::map_tensors(io::Safetensors(model(folder)))) {
      // A step moves a weight by about 1e-2, and weight decay alone by 1e-4. Adam magnifies the
      // rounding of the few gradients that nearly cancel.
      EXPECT_LT((value - expected.at(name)).abs().mean().item<double>(), 1e-7) << name;
    }
  }

  [[nodiscard]] std::set<std::string> files(const std::string& folder) const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path(folder))) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  void expect_identical(const std::string& folder, const std::string& other) const {
    EXPECT_TRUE(test::read_file(model(folder)) == test::read_file(model(other)));
    EXPECT_EQ(files(folder), files(other));
    for (const auto& [file, name] :
         {std::pair{"/log.tsv", "loss"}, {"/validation.tsv", "nearness"}}) {
      EXPECT_EQ(column_of(scratch.path(folder + file), name),
                column_of(scratch.path(other + file), name));
    }
  }

  static constexpr int kPlain = 0;  // As a count: one process, without a launcher.

  test::Scratch scratch;
  Words recipe{"train.steps=8",        "train.batch=3",          "train.rate=0.01",
               "train.warmup_steps=0", "train.weight_decay=0.1", "train.clip_norm=1",
               "train.ema_decay=0.5",  "train.log_every=2",      "train.validate_every=4"};
  Words (*launcher)(int, int, int) = torchrun;
  double seconds = 0;  // Of the last launch.
};

TEST_F(ManyProcesses, GiveOneProcesssWeightsAndMeansWhateverTheirNumber) {
  EXPECT_EQ(succeed(kPlain, "plain").out, "8 8 1");
  succeed(1, "one");
  expect_identical("one", "plain");

  succeed(2, "two");  // Uneven shares
  expect_same_to_rounding("two", "plain");
  EXPECT_EQ(column_of(scratch.path("two/log.tsv"), "part"), (Cells{"1", "1", "1", "1"}));
  EXPECT_EQ(column_of(scratch.path("two/log.tsv"), "second_only"),
            (Cells{"0.5", "2.5", "4.5", "6.5"}));

  launcher = srun;
  EXPECT_EQ(succeed(3, "changing", {"stop_at=3"}).out, "3 3 0");
  succeed(kPlain, "changing", {"stop_at=5"});
  succeed(2, "changing");
  expect_same_to_rounding("changing", "plain");
}

TEST_F(ManyProcesses, OneKilledAtAnyMomentResumesBitForBit) {
  recipe = recipe +
           Words{"train.steps=100", "train.patience=3", "peak=0.3", "train.checkpoint_minutes=0"};
  // Adam moves the clock by the rate at each step, so it passes the peak after about 30.
  EXPECT_EQ(succeed(kPlain, "whole").out, "44 32 1");

  Random random(3);
  int kills = 0;
  // Saving takes most of the time, so most kills fall within it.
  for (double longest = 0.03;; longest *= 1.2, ++kills) {
    const Result result = work({}, "killed", {cat("kill_after=", longest * random.uniform())});
    if (result.status == 0) break;
    ASSERT_EQ(result.status, kKilled) << result.err;
  }
  EXPECT_GT(kills, 0);
  expect_identical("killed", "whole");

  // Between the last checkpoint and its model, where an earlier model must not pass for the result.
  recipe.emplace_back("train.checkpoint_minutes=10");
  succeed(kPlain, "late", {"stop_at=9"});
  EXPECT_EQ(work({}, "late", {"kill_in_save=true"}).status, kKilled);
  EXPECT_FALSE(std::filesystem::exists(model("late")));
  scratch.write("late/.stemloop-1f2e.part", "half a checkpoint");
  EXPECT_EQ(succeed(kPlain, "late").out, "44 32 1");
  expect_identical("late", "whole");
}

// With three, the order of a sum, and so the layout of the buckets, shows in the rounding.
TEST_F(ManyProcesses, AKilledOneIsNamedByTheRestAndThreeResumeBitForBit) {
  recipe.emplace_back("train.checkpoint_minutes=0");
  succeed(3, "whole");
  for (const int victim : {1, 0}) {
    const auto results = launch(
        3, "run", {"fault=kill", cat("fault_part=", victim), cat("fault_step=", 5 - victim)});
    for (int rank = 0; rank < 3; ++rank) {
      EXPECT_EQ(results[rank].status, rank == victim ? kKilled : 1);
      if (rank == victim) continue;
      EXPECT_TRUE(contains(results[rank].err, cat("process ", victim, " on ")));
    }
  }
  EXPECT_TRUE(contains(succeed(3, "run").err, "resuming from step 5"));
  expect_identical("run", "whole");
}

TEST_F(ManyProcesses, AnErrorInOneEndsAnotherThatIsBusy) {
  const auto results = launch(2, "run", {"fault=throw", "pause=200"});
  EXPECT_EQ(results[1].err, "worker[1]: a bad file\n");
  EXPECT_EQ(results[1].status, 1);
  EXPECT_TRUE(contains(results[0].err, "process 1 on "));
  EXPECT_EQ(results[0].status, 1);
  EXPECT_LT(seconds, 30);
}

TEST_F(ManyProcesses, ASlowLeaderIsWaitedFor) {
  launcher = [](int rank, int count, int port) {
    return torchrun(rank, count, port) + Words{"STEMLOOP_JOIN_SECONDS=5"};
  };
  succeed(2, "run", {"save_pause=6"});  // Longer than any of the time limits.
}

TEST_F(ManyProcesses, ASignalInOneStopsAllAtTheSameStep) {
  for (const Result& result : launch(2, "run", {"fault=signal"})) {
    EXPECT_EQ(result.status, 1);
    EXPECT_TRUE(contains(result.err, "stopped by a signal after step 3"));
  }
  EXPECT_TRUE(contains(succeed(kPlain, "run").err, "resuming from step 3"));
}

TEST_F(ManyProcesses, AllGoByTheLeadersClock) {
  const Words settings{"train.steps=1000000", "train.minutes=0.005",
                       "train.checkpoint_minutes=0.001"};
  EXPECT_TRUE(succeed(2, "run", settings).out.ends_with(" 1"));
}

TEST_F(ManyProcesses, OneBadPartIsNamedAndAllSkipItsStep) {
  succeed(kPlain, "plain", {"fault=loss"});
  for (const std::string fault : {"loss", "gradient"}) {
    EXPECT_TRUE(contains(succeed(2, fault, {"fault=" + fault}).err,
                         "skipped step 3: the " + fault + " is not finite on sample_2_1\n"));
    expect_same_to_rounding(fault, "plain");
  }
}

TEST_F(ManyProcesses, ThoseThatDoNotBelongTogetherAreRefused) {
  for (const Result& result : launch(2, "run", {}, {"seed=2"})) {
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.err, "'seed = 2'"));
  }
  for (const Result& result : launch(2, "run", {"train.batch=1"})) {
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.err, "--set train.batch=2"));
  }
  succeed(kPlain, "run", {"stop_at=2"});
  const auto results = launch(2, "run", {}, {"folder=" + scratch.path("elsewhere")});
  EXPECT_TRUE(contains(results[1].err, "one folder that all the processes share"));
}

TEST_F(ManyProcesses, OneThatNeverArrivesIsNamedInTime) {
  const Words impatient{"STEMLOOP_JOIN_SECONDS=1"};
  const Result leader = work(torchrun(0, 3, free_port()) + impatient, "run", {});
  EXPECT_EQ(leader.status, 1);
  EXPECT_TRUE(
      contains(leader.err, "only 1 of 3 processes arrived within 1 s, and not number 1, 2"));
  const Result follower = work(torchrun(1, 2, free_port()) + impatient, "run", {});
  EXPECT_EQ(follower.status, 1);
  EXPECT_TRUE(contains(follower.err, "process 0 did not answer at 127.0.0.1:"));
}

// torchrun keeps its store when it restarts the processes.
TEST(Lifeline, AnEarlierAttemptsInvitationIsPassedOver) {
  const Deadline deadline = Clock::now() + std::chrono::seconds(30);
  const std::string stale = cat("earlier ", port_of(listen_on(0, /*loopback_only=*/true)));
  std::promise<std::string> fresh;
  auto follower = std::async(std::launch::async, [&] {
    int calls = 0;
    const auto look_up = [&] { return ++calls == 1 ? stale : fresh.get_future().get(); };
    const Launch launch{.rank = 1, .count = 2, .local_count = 2, .leader_host = kLoopback};
    return Lifeline(launch, nullptr, look_up, deadline).attempt();
  });
  const auto publish = [&](const std::string& text) {
    if (!text.empty()) fresh.set_value(text);
  };
  const std::string attempt =
      Lifeline({.count = 2, .local_count = 2}, publish, nullptr, deadline).attempt();
  EXPECT_EQ(follower.get(), attempt);
}

}  // namespace
}  // namespace stemloop::train
