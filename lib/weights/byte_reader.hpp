#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {

static_assert(std::endian::native == std::endian::little);

// A position in an untrusted file's bytes. Going past the end throws InputError.
class ByteReader {
 public:
  ByteReader(std::string path, std::string_view bytes) : path_(std::move(path)), bytes_(bytes) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] std::string_view rest() const { return bytes_.substr(position_); }

  ByteReader& seek(uint64_t position) {
    position_ = 0;
    return skip(position);
  }

  ByteReader& skip(uint64_t count) {
    if (count > bytes_.size() - position_) fail("the data end early, at byte ", bytes_.size());
    position_ += count;
    return *this;
  }

  std::string_view take(uint64_t count) {
    skip(count);
    return bytes_.substr(position_ - count, count);
  }

  template <typename Integer>
  Integer read() {
    Integer value = 0;
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  template <typename... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw InputError(path_, parts..., kDamaged);
  }

 private:
  std::string path_;
  std::string_view bytes_;
  uint64_t position_ = 0;
};

}  // namespace stemloop::weights
