#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "io/mapped_file.hpp"

namespace stemloop::data {

struct Extent {
  uint64_t offset = 0, size = 0;
};

// Bytes on disk rather than in memory, in a file that has no name and so cannot be left behind.
// Safe from any thread.
class Spool {
 public:
  explicit Spool(const std::filesystem::path& folder);

  Extent append(std::string_view bytes);
  [[nodiscard]] std::string read(const Extent& extent) const;
  [[nodiscard]] io::MappedFile map() const;  // Outlives the spool.

 private:
  std::string folder_;
  io::Descriptor file_;
  std::mutex mutex_;
  uint64_t size_ = 0;
};

}  // namespace stemloop::data
