#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

namespace stemloop {

// The CPUs that this job may use: its affinity mask, cut to any cgroup quota.
int available_cpus();

// That quota, rounded up, as recorded under ROOT/proc and ROOT/sys.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& root);

// Calls work(i) for every i in [0, count), in any order. The first exception is rethrown.
void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& work);

}  // namespace stemloop
