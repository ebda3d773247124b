#include "support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "core/error.hpp"

namespace stemloop::test {

namespace fs = std::filesystem;

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "stemloop-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw InputError(pattern, system_reason());
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  if (!(std::ofstream(path(name), std::ios::binary) << bytes << std::flush)) {
    throw InputError(path(name), system_reason());
  }
  return path(name);
}

std::string Scratch::write_gzip(const std::string& name, std::string_view bytes) const {
  gzFile file = gzopen(write(name, "").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  if (gzclose(file) != Z_OK) throw InputError(path(name), "cannot compress");
  return path(name);
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path, system_reason());
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string source_path(const std::string& relative) {
  return fs::path(STEMLOOP_SOURCE_DIR) / relative;
}

std::string shared_path(const std::string& relative) {
  const char* chosen = std::getenv("STEMLOOP_SHARED");
  return (chosen != nullptr ? chosen : fs::path(STEMLOOP_SOURCE_DIR).parent_path() / "shared") /
         relative;
}

}  // namespace stemloop::test
