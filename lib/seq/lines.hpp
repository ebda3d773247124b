#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/input.hpp"

namespace stemloop::seq {

// The lines of a file or of text in memory, without blank ones, and with one line of look-ahead so
// that a format can be recognised on a pipe.
class Lines {
 public:
  explicit Lines(const std::string& path);
  Lines(std::string name, std::string_view text);  // The text must outlive this.

  // Without blanks at either end; valid until the next call.
  bool next(std::string_view& line);
  // Makes `rest`, part or all of the last line, the next one.
  void put_back(std::string_view rest) { pending_ = rest; }

  [[nodiscard]] int64_t number() const { return number_; }  // Of the last line, from 1.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  bool read(std::string_view& line);

  std::optional<io::Input> input_;
  std::string name_;
  std::string_view text_, pending_;
  int64_t number_ = 0;
};

std::string_view first_word(std::string_view text);

}  // namespace stemloop::seq
