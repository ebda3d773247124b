// The zip archives that torch.save writes. Their members are not compressed, so they are used
// where they lie in the mapped file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "weights/byte_reader.hpp"

namespace stemloop::weights {

struct ZipMember {
  std::string_view bytes;
  uint32_t crc = 0;
  bool compressed = false;

  [[nodiscard]] bool intact() const;  // Reads every byte.
};

std::map<std::string, ZipMember> read_zip(ByteReader archive);

}  // namespace stemloop::weights
