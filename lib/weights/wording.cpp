#include "weights/wording.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace stemloop::weights {

std::string listed(const std::vector<std::string>& names) {
  constexpr size_t kMostShown = 10;
  if (names.size() <= kMostShown) return join(names);
  return cat(join({names.begin(), names.begin() + kMostShown}), " and ", names.size() - kMostShown,
             " more");
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string result(text.substr(0, kLongest));
  std::ranges::replace_if(result, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return result;
}

}  // namespace stemloop::weights
