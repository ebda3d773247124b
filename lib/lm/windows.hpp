#pragma once

#include <cstdint>
#include <vector>

namespace stemloop::lm {

// The model reads [start, start + length) of a sequence, and rows [keep_from, keep_to) are used.
struct Window {
  int64_t start = 0, length = 0;
  int64_t keep_from = 0, keep_to = 0;
};

// Evenly spaced windows that overlap by at least half. Each row is kept once, from the window in
// which it is most central.
std::vector<Window> windows(int64_t length, int64_t max_length);

}  // namespace stemloop::lm
