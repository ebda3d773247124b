// Messages on stderr, one line each, prefixed with the tool's name. Safe from any thread.
#pragma once

#include <string>

#include "core/error.hpp"

namespace stemloop::log {

enum class Level { kNote, kWarning, kError };

void configure(std::string tool, bool quiet);  // Quiet hides notes and progress, nothing else.
// For all but the first of several processes: quiet, with the rank after the tool's name.
void follow(int rank);
bool quiet();
void write(Level level, const std::string& message);

// Text that stays below the messages on a terminal until replaced; "" erases it.
void show_status(const std::string& text);

template <typename... Parts>
void note(const Parts&... parts) {
  write(Level::kNote, cat(parts...));
}

template <typename... Parts>
void warn(const Parts&... parts) {
  write(Level::kWarning, cat(parts...));
}

template <typename... Parts>
void error(const Parts&... parts) {
  write(Level::kError, cat(parts...));
}

}  // namespace stemloop::log
