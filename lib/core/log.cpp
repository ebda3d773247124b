#include "core/log.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

namespace stemloop::log {
namespace {

std::mutex stderr_mutex;
std::string tool_name;
std::string status_line;
std::atomic<bool> is_quiet = false;

constexpr const char* kEraseLine = "\r\033[K";

// A name from a user's file must not break the line or drive the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; }, ' ');
  return text;
}

}  // namespace

void configure(std::string tool, bool quiet) {
  const std::scoped_lock lock(stderr_mutex);
  tool_name = std::move(tool);
  is_quiet = quiet;
}

void follow(int rank) {
  const std::scoped_lock lock(stderr_mutex);
  tool_name += cat("[", rank, "]");
  is_quiet = true;
}

bool quiet() { return is_quiet; }

void write(Level level, const std::string& message) {
  if (level == Level::kNote && quiet()) return;
  const std::scoped_lock lock(stderr_mutex);
  const std::string line =
      cat(status_line.empty() ? "" : kEraseLine, tool_name, tool_name.empty() ? "" : ": ",
          level == Level::kWarning ? "warning: " : "", printable(message), '\n', status_line);
  std::fputs(line.c_str(), stderr);
}

void show_status(const std::string& text) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal || quiet()) return;
  const std::scoped_lock lock(stderr_mutex);
  if (text == status_line) return;
  status_line = printable(text);
  std::fputs(cat(kEraseLine, status_line).c_str(), stderr);
}

}  // namespace stemloop::log
