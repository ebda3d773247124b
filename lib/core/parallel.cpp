#include "core/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace stemloop {
namespace {

namespace fs = std::filesystem;

// Microseconds per period: cpu.max in cgroup v2, two files in v1. "max" and -1 mean no limit.
std::optional<int> quota_of(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

int affinity_cpus() {
  std::array<cpu_set_t, 8> mask{};  // Room for 8,192 CPUs.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return static_cast<int>(std::thread::hardware_concurrency());
  }
  return CPU_COUNT_S(sizeof mask, mask.data());
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const fs::path& root) {
  std::optional<int> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;  // A version 1 hierarchy for something else.
    }
    // A limit on any ancestor applies too.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& part : "." / fs::path(path).relative_path()) {
      group /= part;
      const std::optional<int> quota = quota_of(group);
      if (quota && (!tightest || quota < tightest)) tightest = quota;
    }
  }
  return tightest;
}

int available_cpus() {
  static const int count = [] {
    const int allowed = std::max(affinity_cpus(), 1);
    return std::min(allowed, cgroup_cpu_quota("/").value_or(allowed));
  }();
  return count;
}

void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& work) {
  std::atomic<int64_t> next = 0;
  std::exception_ptr failure;
  int64_t failed_index = count;
  std::mutex failure_mutex;
  const auto drain = [&] {
    for (int64_t i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        next = count;
        // The lowest index wins, so the message does not depend on the thread count.
        const std::scoped_lock lock(failure_mutex);
        if (i < failed_index) failure = std::current_exception();
        failed_index = std::min(failed_index, i);
      }
    }
  };
  {
    const int64_t workers = std::min<int64_t>(threads > 0 ? threads : available_cpus(), count);
    std::vector<std::jthread> others;
    for (int64_t i = 1; i < workers; ++i) others.emplace_back(drain);
    drain();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace stemloop
