#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace stemloop::io {

// A whole file, mapped read-only. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  // Keeps bytes() valid for as long as it is held.
  [[nodiscard]] const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::byte> bytes_;
};

}  // namespace stemloop::io
