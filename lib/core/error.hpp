// The three ways to fail. Libraries throw; only cli::Tool turns that into an exit status.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace stemloop {

template <typename... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

class Error : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Error(const Parts&... parts) : std::runtime_error(cat(parts...)) {}
};

// A fault in a user's file. Say where, what was found, what was expected and any remedy.
class InputError : public Error {
 public:
  template <typename... Parts>
  explicit InputError(const std::string& file, const Parts&... parts)
      : Error(file, ": ", parts...) {}
};

// A fault in the command line: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// What to tell a user about any exception: one line, without libtorch's backtrace.
std::string describe(const std::exception& error);

// The system's words for the current errno.
std::string system_reason();

}  // namespace stemloop
