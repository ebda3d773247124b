#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "core/error.hpp"

namespace stemloop::seq {

// A part of a JSON file that knows where it is, so that every fault names its place.
class JsonValue {
 public:
  // Refuses repeated keys, of which a parser would silently keep one.
  static JsonValue parse(const std::string& file, const std::string& text);

  // The same value; messages about it and its parts begin with `title`.
  [[nodiscard]] JsonValue titled(const std::string& title) const;
  [[nodiscard]] std::string place() const;

  template <typename... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw InputError(place(), parts...);
  }

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_empty() const;  // False, "", [], or an object of nothing but such values.

  // These fail on a value of another type.
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] uint64_t whole_number(uint64_t lowest, uint64_t highest) const;  // 7 or "7"
  [[nodiscard]] std::vector<JsonValue> items() const;
  [[nodiscard]] std::vector<std::string> keys() const;
  void allow_only(const std::vector<std::string>& known_keys) const;

  // A null counts as absent. `alias` is another spelling of the key.
  [[nodiscard]] std::optional<JsonValue> find(const std::string& key) const;
  [[nodiscard]] std::optional<JsonValue> find(const std::string& key,
                                              const std::string& alias) const;
  [[nodiscard]] JsonValue at(const std::string& key, const std::string& alias = "") const;
  [[nodiscard]] std::vector<JsonValue> items_of(const std::string& key) const;  // None if absent.

 private:
  JsonValue(std::shared_ptr<const nlohmann::json> value, std::string title, std::string path);
  [[nodiscard]] JsonValue child(const nlohmann::json& value, std::string path) const;
  void require(bool satisfied, std::string_view expected) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string title_, path_;
};

}  // namespace stemloop::seq
