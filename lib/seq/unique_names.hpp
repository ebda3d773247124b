#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace stemloop::seq {

// Safe file names that differ from each other even on a file system that ignores case.
class UniqueNames {
 public:
  // "a", then "a_2", "a_3", ...
  std::string claim(std::string_view name);

 private:
  // By the hash of the upper-case name, to keep a library's names out of memory. A collision would
  // only add a suffix.
  std::unordered_map<uint64_t, int> last_suffix_;
};

// "hairpin" for "msas/hairpin.a3m.gz", and "stdin" for "-".
std::string file_stem(const std::string& path);

}  // namespace stemloop::seq
