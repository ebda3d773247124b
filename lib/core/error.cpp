#include "core/error.hpp"

#include <cerrno>
#include <new>
#include <string_view>
#include <system_error>

namespace stemloop {

std::string describe(const std::exception& error) {
  const std::string_view message = error.what();
  if (dynamic_cast<const Error*>(&error) != nullptr) return std::string(message);
  // libtorch's CPU allocator throws its general error type.
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      message.find("DefaultCPUAllocator") != std::string_view::npos) {
    return "out of memory; give the job more memory or a smaller input";
  }
  return std::string(message.substr(0, message.find('\n')));
}

std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace stemloop
