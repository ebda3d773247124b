#include "cli/value.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>
#include <type_traits>

#include "core/error.hpp"
#include "core/text.hpp"

namespace stemloop::cli {
namespace {

// Always decimal: a job array's seed 010 is ten, where strtol would read eight.
template <typename Number>
void parse(const std::string& text, Number& value) {
  std::string_view digits = trim(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc::result_out_of_range) throw UsageError("'", text, "' is out of range");
  if (error == std::errc{} && end == digits.end() && std::isfinite(value)) return;
  if constexpr (std::is_floating_point_v<Number>) {
    throw UsageError("expected a number such as 0.5 or 1e-3, found '", text, "'");
  } else {
    throw UsageError("expected a whole number", std::is_signed_v<Number> ? "" : " from 0",
                     ", found '", text, "'");
  }
}

void parse(const std::string& text, bool& value) {
  const std::string word = lower_case(trim(text));
  value = word == "true" || word == "yes" || word == "on" || word == "1";
  if (!value && word != "false" && word != "no" && word != "off" && word != "0") {
    throw UsageError("expected true or false, found '", text, "'");
  }
}

void parse(const std::string& text, std::string& value) { value = text; }

void parse(const std::string& text, std::vector<std::string>& value) {
  std::istringstream words(text);
  value.assign(std::istream_iterator<std::string>(words), {});
}

template <typename Number>
void parse(const std::string& text, std::optional<Number>& value) {
  value.reset();
  if (!text.empty()) parse(text, value.emplace());
}

template <typename Number>
std::string format(const Number& value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string format(bool value) { return value ? "true" : "false"; }

std::string format(const std::string& value) { return value; }

std::string format(const std::vector<std::string>& value) { return join(value, " "); }

template <typename Number>
std::string format(const std::optional<Number>& value) {
  return value ? format(*value) : "";
}

}  // namespace

void parse_value(const std::string& text, const Destination& destination) {
  std::visit([&](auto* value) { parse(text, *value); }, destination);
}

std::string format_value(const Destination& source) {
  return std::visit([](const auto* value) { return cli::format(*value); }, source);
}

}  // namespace stemloop::cli
