#pragma once

#include <cstdint>
#include <filesystem>

namespace stemloop::pipeline {

// The bytes that this process can still take: the least that the machine, its cgroups (Slurm,
// containers) and `ulimit -v` allow, as recorded under ROOT/proc and ROOT/sys.
int64_t available_memory(const std::filesystem::path& root = "/");

}  // namespace stemloop::pipeline
