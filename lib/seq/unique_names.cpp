#include "seq/unique_names.hpp"

#include <filesystem>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "io/output.hpp"

namespace stemloop::seq {

std::string UniqueNames::claim(std::string_view name) {
  std::string safe = io::safe_file_name(name);
  const std::string key = upper_case(safe);
  const auto [entry, is_new] = last_suffix_.try_emplace(hash64(key), 1);
  if (is_new) return safe;
  int& number = entry->second;  // Unlike the iterator, this survives rehashing.
  while (true) {
    const std::string suffix = "_" + std::to_string(++number);
    if (last_suffix_.try_emplace(hash64(key + suffix), 1).second) return safe + suffix;
  }
}

std::string file_stem(const std::string& path) {
  if (path == "-") return "stdin";
  const std::filesystem::path file(path);
  const bool compressed = file.extension() == ".gz" || file.extension() == ".bgz";
  return compressed ? file.stem().stem() : file.stem();
}

}  // namespace stemloop::seq
