// The two things that a set file is made of: LEB128 numbers, and texts preceded by their length.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"

namespace stemloop::data {

class DamagedSet : public InputError {
 public:
  explicit DamagedSet(const std::string& path)
      : InputError(path, "the set is damaged or cut short; copy it again, or rerun rna-data") {}
};

class Packer {
 public:
  void number(uint64_t value) {
    for (; value >= 128; value >>= 7U) bytes_.push_back(static_cast<char>(value | 128U));
    bytes_.push_back(static_cast<char>(value));
  }
  void signed_number(int64_t value) { number(value < 0 ? (-2 * value) - 1 : 2 * value); }
  void text(std::string_view value) {
    number(value.size());
    bytes_ += value;
  }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws DamagedSet rather than read past the end or give a number out of range.
class Unpacker {
 public:
  Unpacker(std::string_view bytes, std::string path) : rest_(bytes), path_(std::move(path)) {}

  void require(bool condition) const {
    if (!condition) throw DamagedSet(path_);
  }
  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(!rest_.empty() && shift < 64);
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= static_cast<uint64_t>(byte & 127U) << shift;
      if (byte < 128) return value;
    }
  }
  int below(size_t end = INT32_MAX) {
    const uint64_t value = number();
    require(value < end && value < INT32_MAX);
    return static_cast<int>(value);
  }
  // Of things that each take at least a byte, so that no count can claim memory that the file
  // lacks.
  int count() { return below(rest_.size()); }
  int signed_number() {
    const int value = below();
    return value % 2 == 0 ? value / 2 : -(value / 2) - 1;
  }
  std::string_view text() {
    const uint64_t size = number();
    require(size <= rest_.size());
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }

 private:
  std::string_view rest_;
  std::string path_;
};

}  // namespace stemloop::data
