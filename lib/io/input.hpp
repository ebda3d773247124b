#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace stemloop::io {

// A local file, or standard input for "-"; plain, gzip or bgzip. A truncated or corrupt stream
// throws InputError, and so never passes for a shorter one.
class Input {
 public:
  explicit Input(const std::string& path);
  Input(Input&&) noexcept;
  Input& operator=(Input&&) noexcept;
  ~Input();

  // The next line, without its LF, CRLF or CR or a byte-order mark; valid until the next call.
  bool read_line(std::string_view& line);
  [[nodiscard]] int64_t line_number() const;      // Of the last line read, from 1.
  [[nodiscard]] const std::string& name() const;  // For messages.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A whole text file, decompressed, without a byte-order mark.
std::string read_text(const std::string& path);

}  // namespace stemloop::io
