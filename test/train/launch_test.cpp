#include "train/launch.hpp"

#include <map>

#include <gtest/gtest.h>

#include "support/errors.hpp"

namespace stemloop::train {
namespace {

using test::contains;
using test::error_from;
using Variables = std::map<std::string, std::string>;

std::optional<Launch> launch_of(Variables changes, Variables base = {}) {
  changes.merge(base);
  return read_launch([&](const char* name) {
    return changes.contains(name) ? changes.at(name).c_str() : nullptr;
  });
}

const Variables kBatchScript{{"SLURM_JOB_ID", "4711"}, {"SLURM_PROCID", "0"},
                             {"SLURM_NTASKS", "11"},   {"SLURM_LOCALID", "0"},
                             {"SLURM_NODEID", "0"},    {"WORLD_SIZE", "11"}};
const Variables kStep{{"SLURM_JOB_ID", "4711"},
                      {"SLURM_STEP_ID", "0"},
                      {"SLURM_PROCID", "10"},
                      {"SLURM_LOCALID", "2"},
                      {"SLURM_NODEID", "2"},
                      {"SLURM_STEP_NUM_TASKS", "11"},
                      {"SLURM_STEP_NUM_NODES", "3"},
                      {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"},
                      {"SLURM_STEP_NODELIST", "gpu[03-04,9]"},
                      {"SLURM_CPUS_ON_NODE", "24"}};
const Variables kTorchrun{{"RANK", "5"},
                          {"WORLD_SIZE", "8"},
                          {"LOCAL_RANK", "1"},
                          {"LOCAL_WORLD_SIZE", "4"},
                          {"MASTER_ADDR", "first"},
                          {"MASTER_PORT", "29400"},
                          {"TORCHELASTIC_USE_AGENT_STORE", "True"}};

TEST(Launch, APlainCommandHasNoPeersEvenInsideAnAllocation) {
  EXPECT_FALSE(launch_of({}));
  EXPECT_FALSE(launch_of(kBatchScript));
  EXPECT_FALSE(launch_of({{"SLURM_PTY_PORT", "40000"}}, kStep));
}

TEST(Launch, ReadsSrun) {
  const Launch launch = *launch_of(kStep);
  EXPECT_EQ(std::tuple(launch.rank, launch.count, launch.local_rank, launch.local_count),
            std::tuple(10, 11, 2, 3));
  EXPECT_EQ(launch.store_host, "gpu03");
  EXPECT_EQ(launch_of({{"SLURM_NODEID", "1"}}, kStep)->local_count, 4);
  for (const auto& [list, first] :
       {std::pair{"a-1,b[1-2]", "a-1"}, {"r[1,3]-n[07-12].ib,x", "r1-n07.ib"}}) {
    EXPECT_EQ(launch_of({{"SLURM_STEP_NODELIST", list}}, kStep)->store_host, first);
  }
  EXPECT_EQ(launch_of({{"MASTER_ADDR", "chosen"}}, kStep)->store_host, "chosen");
  EXPECT_EQ(launch_of({{"SLURM_PROCID", "0"}}, kStep)->port, launch.port);
  EXPECT_NE(launch_of({{"SLURM_JOB_ID", "4712"}}, kStep)->port, launch.port);
  EXPECT_NE(launch_of({{"SLURM_STEP_ID", "1"}}, kStep)->port, launch.port);

  EXPECT_EQ(launch.threads(24), 8);
  EXPECT_EQ(launch.threads(8), 8);  // Bound to its share already.
  EXPECT_EQ(launch_of({{"SLURM_CPUS_PER_TASK", "5"}}, kStep)->threads(24), 5);
  EXPECT_EQ(launch.gpu(4), 2);
  EXPECT_EQ(launch.gpu(1), 0);
}

TEST(Launch, ReadsTorchrunAlsoUnderSrun) {
  const Launch launch = *launch_of(kTorchrun, kStep);
  EXPECT_EQ(std::tuple(launch.rank, launch.count, launch.port), std::tuple(5, 8, 29400));
  EXPECT_TRUE(launch.launcher_serves_store);
  EXPECT_EQ(launch.leader_host, "first");
  EXPECT_EQ(launch.threads(18), 4);
  EXPECT_EQ(launch.threads(2), 1);
  EXPECT_EQ(launch.gpu(4), 1);
  EXPECT_TRUE(contains(error_from([&] { return launch.gpu(1); }), "one process for each GPU"));
}

TEST(Launch, OneHostUsesLoopbackButForTheLaunchersOwnStore) {
  const Launch torchrun = *launch_of({{"LOCAL_WORLD_SIZE", "8"}}, kTorchrun);
  EXPECT_EQ(torchrun.leader_host, "127.0.0.1");
  EXPECT_EQ(torchrun.store_host, "first");
  EXPECT_EQ(
      launch_of({{"SLURM_STEP_TASKS_PER_NODE", "11"}, {"SLURM_NODEID", "0"}}, kStep)->store_host,
      "127.0.0.1");
}

TEST(Launch, NamesAVariableThatMakesNoSense) {
  for (const auto& change : Variables{
           {"RANK", "8"}, {"WORLD_SIZE", "eight"}, {"MASTER_PORT", "70000"}, {"MASTER_ADDR", ""}}) {
    EXPECT_TRUE(contains(error_from([&] { launch_of({change}, kTorchrun); }), change.first));
  }
}

}  // namespace
}  // namespace stemloop::train
