#include "core/text.hpp"

namespace stemloop {
namespace {

std::string shift_letters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) { return shift_letters(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) joined += separator;
    joined += words[i];
  }
  return joined;
}

}  // namespace stemloop
