#include "pipeline/memory.hpp"

#include <gtest/gtest.h>

#include "pipeline/memory_plan.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::pipeline {
namespace {

TEST(MemoryPlanner, TakesFewerSamplesAtATimeBeforeItRefuses) {
  const auto plan = [](double gigabytes) {
    return MemoryPlanner({}, {}, gigabytes).plan({.name = "a"}, {100, 2100, 2}, 1000, 1);
  };
  EXPECT_EQ(plan(100).samples_at_once, 1000);
  const MemoryPlan tight = plan(2);
  EXPECT_TRUE(tight.samples_at_once > 1 && tight.samples_at_once < 500) << tight.samples_at_once;
  EXPECT_LE(tight.device_bytes, 2e9);
  EXPECT_TRUE(test::contains(test::error_from([&] { plan(0.1); }), "but 0.10 GB is available"));
}

TEST(AvailableMemory, IsTheTightestOfMachineCgroupsAndAddressSpace) {
  const test::Scratch root;
  root.write("proc/meminfo", "MemTotal: 90 kB\nMemFree: 1 kB\nMemAvailable:   50 kB\n");
  root.write("proc/self/limits", "Max address space   unlimited   unlimited   bytes\n");
  EXPECT_EQ(available_memory(root.path()), 51200);

  root.write("proc/self/cgroup", "0::/slurm/job/step\n");
  root.write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/slurm/job/memory.max", "40000\n");
  root.write("sys/fs/cgroup/slurm/job/memory.stat", "anon_thp 9\nanon 1000\nfile 30000\n");
  EXPECT_EQ(available_memory(root.path()), 39000);

  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "30000\n");
  root.write("sys/fs/cgroup/memory/job/memory.stat", "rss 5\ntotal_rss 2000\n");
  EXPECT_EQ(available_memory(root.path()), 28000);

  root.write("proc/self/limits", "Max address space   20480   unlimited   bytes\n");
  root.write("proc/self/status", "VmSize:\t 10 kB\n");
  EXPECT_EQ(available_memory(root.path()), 10240);
}

}  // namespace
}  // namespace stemloop::pipeline
