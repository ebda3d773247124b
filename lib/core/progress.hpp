#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace stemloop {

// A progress bar on stderr, shown only on a terminal and erased when it goes out of scope.
class Progress {
 public:
  Progress(std::string label, int64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(int64_t amount = 1);                          // Safe from any thread.
  void show(double share, const std::string& detail) const;  // From 0 to 1, whatever was counted.

 private:
  std::string label_;
  int64_t total_;
  std::atomic<int64_t> done_ = 0;
};

// "42 s", "7 min 5 s", "3 h 20 min" or "2 d 4 h".
std::string format_duration(double seconds);

}  // namespace stemloop
