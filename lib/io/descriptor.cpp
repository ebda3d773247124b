#include "io/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.hpp"

namespace stemloop::io {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor open_for_reading(const std::string& path) {
  if (path.empty()) throw Error("an input file's name is empty");
  std::error_code ignored;
  if (path != "-" && std::filesystem::is_directory(path, ignored)) {
    throw InputError(path, "is a folder; expected a file");
  }
  const int number = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number >= 0) return Descriptor(number);
  const std::string reason = system_reason();
  if (path.find("://") != std::string::npos) {
    throw InputError(path, "only local files are read; download it first");
  }
  throw InputError(input_name(path), "cannot open: ", reason);
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace stemloop::io
