#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace stemloop {

uint64_t hash64(std::string_view text);  // XXH3: the same on every machine.

// XXH3-128 of a stream of bytes. It identifies content; it is no defence against forgery.
class Hasher {
 public:
  Hasher();
  void add(std::span<const std::byte> bytes);
  void add(std::string_view text);
  [[nodiscard]] std::string hex() const;

 private:
  std::shared_ptr<void> state_;
};

}  // namespace stemloop
