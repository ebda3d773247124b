#include <atomic>
#include <new>
#include <vector>

#include <gtest/gtest.h>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/progress.hpp"
#include "core/suggest.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop {
namespace {

// The expected values are those of xxhsum -H3 and -H2.
TEST(Hash, MatchesXxhsumHoweverTheInputIsCut) {
  EXPECT_EQ(hash64("GGACUUCGGUCC"), 0x762b3e53d8c0af5f);
  Hasher hasher;
  hasher.add("GGAC");
  hasher.add("UUCGGUCC");
  EXPECT_EQ(hasher.hex(), "053eede8bfa76d723eeba806f7f1f48d");
}

TEST(Progress, WritesADurationInItsTwoLargestUnits) {
  EXPECT_EQ(format_duration(-3), "0 s");
  EXPECT_EQ(format_duration(59.6), "1 min 0 s");
  EXPECT_EQ(format_duration(12000), "3 h 20 min");
  EXPECT_EQ(format_duration(187200), "2 d 4 h");
}

TEST(Parallel, VisitsEveryIndexOnce) {
  for (const int threads : {0, 1, 3, 200}) {
    std::vector<std::atomic<int>> visits(100);
    parallel_for(std::ssize(visits), threads, [&](int64_t i) { ++visits[i]; });
    for (const auto& count : visits) ASSERT_EQ(count, 1);
  }
}

TEST(Parallel, RethrowsTheEarliestFailure) {
  const auto work = [](int64_t i) {
    if (i >= 17) throw Error("item ", i);
  };
  EXPECT_EQ(test::error_from([&] { parallel_for(1000, 8, work); }), "item 17");
}

TEST(Parallel, FindsTheTightestQuotaAboveAVersion2Group) {
  const test::Scratch root;
  root.write("proc/self/cgroup", "0::/slurm/job_1/step_0\n");
  root.write("sys/fs/cgroup/slurm/job_1/step_0/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
  root.write("sys/fs/cgroup/slurm/job_1/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 3);
}

TEST(Parallel, FindsAContainersVersion1Quota) {
  const test::Scratch root;
  root.write("proc/self/cgroup", "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 2);
}

TEST(Suggest, OffersOnlyNearWords) {
  const std::vector<std::string> known{"sequence", "count", "id"};
  EXPECT_EQ(did_you_mean("Sequences", known), "; did you mean 'sequence'?");
  EXPECT_EQ(did_you_mean("cuont", known), "; did you mean 'count'?");
  EXPECT_EQ(did_you_mean("ligand", known), "");
}

TEST(Errors, AreDescribedInOneLine) {
  EXPECT_EQ(describe(std::runtime_error("bad shape\nframe #0: c10::Error")), "bad shape");
  EXPECT_TRUE(test::contains(describe(std::bad_alloc()), "out of memory"));
}

TEST(Log, QuietHidesOnlyNotesAndNamesCannotBreakALine) {
  testing::internal::CaptureStderr();
  log::configure("tool", true);
  log::note("hidden");
  log::warn("record ", "a\nb\033[2J");
  log::configure("tool", false);
  Progress("not on a terminal", 2).advance();
  log::note("shown");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "tool: warning: record a b [2J\ntool: shown\n");
}

}  // namespace
}  // namespace stemloop
