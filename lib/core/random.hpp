#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace stemloop {

// A stream of random numbers named by a seed and a path of keys. The draws do not depend on the
// standard library, the thread count or what other streams have drawn.
class Random {
 public:
  explicit Random(uint64_t seed);

  // An independent stream. It depends on this stream's name, not on its position.
  [[nodiscard]] Random fork(std::string_view key) const;
  [[nodiscard]] Random fork(uint64_t key) const;

  uint64_t bits();
  double uniform();            // [0, 1)
  int64_t below(int64_t end);  // [0, end)
  double normal();
  void fill_normal(std::span<float> values);
  std::vector<int64_t> permutation(int64_t size);
  std::array<float, 9> rotation();  // Uniform over rotations; row-major.

 private:
  uint64_t name_;
  uint64_t position_ = 0;
};

}  // namespace stemloop
