#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stemloop {

// "; did you mean 'NEAREST'?" to end a message with, or "" if no known word is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace stemloop
