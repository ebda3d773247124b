#include "pipeline/memory.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace stemloop::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kKibibyte = 1024;

// The number after `label` at the start of a line. There is none for "max" or "unlimited".
std::optional<int64_t> number_in(const fs::path& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    int64_t number = 0;
    if (line.starts_with(label) && std::istringstream(line.substr(label.size())) >> number) {
      return number;
    }
  }
  return std::nullopt;
}

// Version 2's names, else version 1's. Cached files do not count as used: the kernel drops them.
int64_t room_in(const fs::path& group) {
  if (const auto limit = number_in(group / "memory.max")) {
    return *limit - number_in(group / "memory.stat", "anon ").value_or(0);
  }
  return number_in(group / "memory.limit_in_bytes").value_or(INT64_MAX) -
         number_in(group / "memory.stat", "total_rss ").value_or(0);
}

}  // namespace

int64_t available_memory(const fs::path& root) {
  int64_t room = INT64_MAX;
  if (const auto free = number_in(root / "proc/meminfo", "MemAvailable:")) room = *free * kKibibyte;
  if (const auto limit = number_in(root / "proc/self/limits", "Max address space")) {
    const int64_t mapped = number_in(root / "proc/self/status", "VmSize:").value_or(0) * kKibibyte;
    room = std::min(room, *limit - mapped);
  }
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "id:controllers:path"
    const bool separate = line.find(":memory:") != std::string::npos;
    if (!separate && !line.starts_with("0::")) continue;
    fs::path group = root / "sys/fs/cgroup" / (separate ? "memory" : "");
    // A limit on any ancestor applies too.
    for (const fs::path& part : "." / fs::path(line.substr(line.find(":/") + 1)).relative_path()) {
      group /= part;
      room = std::min(room, room_in(group));
    }
  }
  return std::max<int64_t>(room, 0);
}

}  // namespace stemloop::pipeline
