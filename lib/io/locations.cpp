#include "io/locations.hpp"

#include <cstdlib>

namespace stemloop::io {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path share_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/stemloop";
}

fs::path data_folder() {
  if (fs::path chosen = from_environment("STEMLOOP_HOME"); !chosen.empty()) return chosen;
  if (const fs::path data = from_environment("XDG_DATA_HOME"); !data.empty()) {
    return data / "stemloop";
  }
  return from_environment("HOME") / ".local/share/stemloop";
}

}  // namespace stemloop::io
