#pragma once

#include <cstdint>
#include <functional>

namespace stemloop {

// The CPUs that this job may use: its affinity mask, cut to any cgroup quota.
int available_cpus();

// Calls work(i) for every i in [0, count), in any order. The first exception is rethrown.
void parallel_for(int64_t count, int threads, const std::function<void(int64_t)>& work);

}  // namespace stemloop
