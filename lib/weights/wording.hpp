// Pieces of this library's messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stemloop::weights {

// The remedy for a checkpoint that is cut short or corrupt.
constexpr const char* kDamaged = "; the file is damaged or incomplete, so download it again";

// "a, b, c", ending in "and 7 more" if there are many.
std::string listed(const std::vector<std::string>& names);

// Bytes from an untrusted file as short ASCII text.
std::string printable(std::string_view text);

}  // namespace stemloop::weights
