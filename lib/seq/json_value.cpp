#include "seq/json_value.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "core/suggest.hpp"
#include "core/text.hpp"

namespace stemloop::seq {
namespace {

using nlohmann::json;

json parse_text(const std::string& text, const json::parser_callback_t& callback = nullptr) {
  return json::parse(text, callback, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

void check_structure(const std::string& file, const std::string& text) {
  constexpr int kMaxNesting = 32;
  std::vector<std::set<std::string>> open_objects;
  const auto inspect = [&](int depth, json::parse_event_t event, json& value) {
    if (depth > kMaxNesting) throw InputError(file, "nested more than ", kMaxNesting, " deep");
    if (event == json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key &&
        !open_objects.back().insert(value.get<std::string>()).second) {
      throw InputError(file, "the key ", value.dump(), " appears twice in one object; keep one");
    }
    // Keeping the objects would make the library's callback parser quadratic in their number.
    return event != json::parse_event_t::object_end;
  };
  [[maybe_unused]] const json discarded = parse_text(text, inspect);
}

bool holds_nothing(const json& value) {  // NOLINT(misc-no-recursion): the nesting is bounded.
  if (value.is_object()) return std::ranges::all_of(value, holds_nothing);
  if (value.is_string()) return value.get_ref<const std::string&>().empty();
  return value.empty() || value == false;
}

}  // namespace

JsonValue::JsonValue(std::shared_ptr<const json> value, std::string title, std::string path)
    : value_(std::move(value)), title_(std::move(title)), path_(std::move(path)) {}

JsonValue JsonValue::parse(const std::string& file, const std::string& text) {
  try {
    check_structure(file, text);
    return {std::make_shared<const json>(parse_text(text)), file, ""};
  } catch (const json::exception& error) {
    constexpr size_t kMaxQuoted = 240;  // The library quotes the token, which may be an alignment.
    const std::string_view message = error.what();
    throw InputError(file, "not valid JSON: ", message.substr(message.find("] ") + 2, kMaxQuoted));
  }
}

JsonValue JsonValue::titled(const std::string& title) const { return {value_, title, ""}; }

std::string JsonValue::place() const { return path_.empty() ? title_ : title_ + ": " + path_; }

JsonValue JsonValue::child(const json& value, std::string path) const {
  return {{value_, &value}, title_, std::move(path)};
}

void JsonValue::require(bool satisfied, std::string_view expected) const {
  if (!satisfied) fail("expected ", expected, ", found a JSON ", value_->type_name());
}

bool JsonValue::is_list() const { return value_->is_array(); }
bool JsonValue::is_text() const { return value_->is_string(); }
bool JsonValue::is_empty() const { return holds_nothing(*value_); }

const std::string& JsonValue::text() const {
  require(is_text(), "text in quotes");
  return value_->get_ref<const std::string&>();
}

uint64_t JsonValue::whole_number(uint64_t lowest, uint64_t highest) const {
  require(is_text() || value_->is_number(), "a whole number");
  std::string digits = is_text() ? text() : value_->dump();
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);  // As data frames write them.
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || *end != '\0' || number < lowest || number > highest) {
    fail("expected a whole number from ", lowest, " to ", highest, ", found ", value_->dump());
  }
  return number;
}

std::vector<JsonValue> JsonValue::items() const {
  require(is_list(), "a list in [ ]");
  std::vector<JsonValue> result;
  for (const json& item : *value_)
    result.push_back(child(item, cat(path_, '[', result.size(), ']')));
  return result;
}

std::vector<std::string> JsonValue::keys() const {
  require(value_->is_object(), "an object in { }");
  std::vector<std::string> result;
  for (const auto& item : value_->items()) result.push_back(item.key());
  return result;
}

void JsonValue::allow_only(const std::vector<std::string>& known_keys) const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known_keys, key) == known_keys.end()) {
      const std::string guess = did_you_mean(key, known_keys);
      fail("unknown key '", key, "'",
           guess.empty() ? "; the keys here are " + join(known_keys) : guess);
    }
  }
}

std::optional<JsonValue> JsonValue::find(const std::string& key) const {
  require(value_->is_object(), "an object in { }");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return child(*found, path_.empty() ? key : path_ + "." + key);
}

std::optional<JsonValue> JsonValue::find(const std::string& key, const std::string& alias) const {
  std::optional<JsonValue> first = find(key);
  std::optional<JsonValue> second = find(alias);
  if (first && second) fail("give either \"", key, "\" or \"", alias, "\", not both");
  return first ? first : second;
}

JsonValue JsonValue::at(const std::string& key, const std::string& alias) const {
  const std::optional<JsonValue> found = find(key, alias);
  if (!found) fail('"', key, "\" is missing");
  return *found;
}

std::vector<JsonValue> JsonValue::items_of(const std::string& key) const {
  const std::optional<JsonValue> list = find(key);
  return list ? list->items() : std::vector<JsonValue>{};
}

}  // namespace stemloop::seq
