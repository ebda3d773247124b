#pragma once

#include <string>

namespace stemloop::io {

// A file descriptor that closes itself.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  void release() { number_ = -1; }

 private:
  int number_;
};

// A local file, or standard input for "-". Throws InputError with the reason.
Descriptor open_for_reading(const std::string& path);

// The path as messages give it.
std::string input_name(const std::string& path);

}  // namespace stemloop::io
