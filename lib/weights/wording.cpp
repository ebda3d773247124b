#include "weights/wording.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace stemloop::weights {

std::string listed(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 10;
  const size_t shown = std::min(names.size(), kMostShown);
  std::string text;
  for (size_t i = 0; i < shown; ++i) text += cat(i > 0 ? ", " : "", names[i]);
  return shown < names.size() ? cat(text, " and ", names.size() - shown, " more") : text;
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string result(text.substr(0, kLongest));
  std::ranges::replace_if(result, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return result;
}

}  // namespace stemloop::weights
