#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stemloop {

// ASCII only, whatever the locale.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

std::string join(const std::vector<std::string>& words, std::string_view separator = ", ");

}  // namespace stemloop
