#include "mol/date.hpp"

#include <algorithm>
#include <chrono>
#include <string>

namespace stemloop::mol {

bool is_date(std::string_view text) {
  const auto fits = [](char found, char wanted) {
    return wanted == '-' ? found == '-' : found >= '0' && found <= '9';
  };
  if (!std::ranges::equal(text, std::string_view("YYYY-MM-DD"), fits)) return false;
  const auto number = [&](size_t start) { return std::stoi(std::string(text.substr(start))); };
  return (std::chrono::year(number(0)) / number(5) / number(8)).ok();
}

}  // namespace stemloop::mol
