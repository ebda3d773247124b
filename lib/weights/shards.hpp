#pragma once

#include <string>
#include <vector>

namespace stemloop::weights {

// All the files of the checkpoint that a file, a shard, a shard index or a folder stands for.
std::vector<std::string> checkpoint_files(const std::string& path);

}  // namespace stemloop::weights
