#include "seq/lines.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace stemloop::seq {

Lines::Lines(const std::string& path) : input_(std::in_place, path), name_(input_->name()) {}

Lines::Lines(std::string name, std::string_view text) : name_(std::move(name)), text_(text) {}

bool Lines::read(std::string_view& line) {
  if (input_) return input_->read_line(line);
  if (text_.empty()) return false;
  line = text_.substr(0, text_.find('\n'));
  text_.remove_prefix(std::min(line.size() + 1, text_.size()));
  return true;
}

bool Lines::next(std::string_view& line) {
  line = std::exchange(pending_, {});
  while (line.empty()) {
    if (!read(line)) return false;
    ++number_;
    line = trim(line);
  }
  return true;
}

std::string_view first_word(std::string_view text) {
  text = trim(text);
  return text.substr(0, std::min(text.find(' '), text.find('\t')));
}

}  // namespace stemloop::seq
