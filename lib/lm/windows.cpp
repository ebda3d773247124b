#include "lm/windows.hpp"

#include <algorithm>

namespace stemloop::lm {

std::vector<Window> windows(int64_t length, int64_t max_length) {
  std::vector<Window> result{{0, std::min(length, max_length), 0, length}};
  const int64_t last_start = length - max_length;
  const int64_t stride = std::max<int64_t>(1, max_length / 2);
  const int64_t moves = (last_start + stride - 1) / stride;
  for (int64_t move = 1; move <= moves; ++move) {
    const int64_t start = move * last_start / moves;
    const int64_t between_centres = (result.back().start + start + max_length + 1) / 2;
    result.back().keep_to = between_centres;
    result.push_back({start, max_length, between_centres, length});
  }
  return result;
}

}  // namespace stemloop::lm
