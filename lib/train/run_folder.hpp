#pragma once

#include <filesystem>

#include "io/descriptor.hpp"

namespace stemloop::train {

// While one exists, no other job can train in the folder. Taking it removes the temporary files
// that a killed job left. Throws InputError if another job holds it.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

 private:
  io::Descriptor file_;
};

}  // namespace stemloop::train
