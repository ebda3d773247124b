#include "core/random.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace stemloop {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014): draw n of a stream is mix(name + n * kGamma).
constexpr uint64_t kGamma = 0x9e3779b97f4a7c15;

uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

double bell(double x) { return std::exp(-0.5 * x * x); }

// Marsaglia and Tsang's ziggurat (2000): layers of equal area that cover half the bell curve.
constexpr int kLayers = 256;
constexpr double kTailStart = 3.6541528853610088;
using Ziggurat = std::array<double, kLayers + 1>;  // Each layer's width, from the base up.

const Ziggurat& ziggurat() {
  static const Ziggurat widths = [] {
    const double tail =
        std::sqrt(std::numbers::pi / 2) * std::erfc(kTailStart / std::numbers::sqrt2);
    const double area = (kTailStart * bell(kTailStart)) + tail;
    Ziggurat x{area / bell(kTailStart), kTailStart};
    for (int i = 2; i < kLayers; ++i) {
      x[i] = std::sqrt(-2 * std::log((area / x[i - 1]) + bell(x[i - 1])));
    }
    return x;
  }();
  return widths;
}

double beyond_tail_start(Random& random) {
  while (true) {
    const double excess = -std::log(1 - random.uniform()) / kTailStart;
    if (-2 * std::log(1 - random.uniform()) > excess * excess) return kTailStart + excess;
  }
}

[[gnu::always_inline]] inline double draw_normal(Random& random, const Ziggurat& widths) {
  while (true) {
    const uint64_t bits = random.bits();
    const size_t layer = bits % kLayers;
    const double x =
        static_cast<double>(static_cast<int64_t>(bits) >> 11) * 0x1p-52 * widths[layer];
    if (std::abs(x) < widths[layer + 1]) [[likely]] {
      return x;
    }
    if (layer == 0) return std::copysign(beyond_tail_start(random), x);
    if (std::lerp(bell(widths[layer]), bell(widths[layer + 1]), random.uniform()) < bell(x)) {
      return x;
    }
  }
}

}  // namespace

Random::Random(uint64_t seed) : name_(mix(seed + kGamma)) {}

Random Random::fork(std::string_view key) const { return fork(hash64(key)); }

// The inner constant keeps a fork apart from Random(seed) when the key equals the seed.
Random Random::fork(uint64_t key) const { return Random(name_ ^ mix(key + (2 * kGamma))); }

uint64_t Random::bits() { return mix(name_ + (++position_ * kGamma)); }

double Random::uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

int64_t Random::below(int64_t end) {
  if (end <= 0) throw Error("cannot draw a random number below ", end);
  const auto range = static_cast<uint64_t>(end);
  const uint64_t biased = -range % range;  // 2^64 mod range
  uint64_t draw = bits();
  while (draw < biased) draw = bits();
  return static_cast<int64_t>(draw % range);
}

double Random::normal() { return draw_normal(*this, ziggurat()); }

void Random::fill_normal(std::span<float> values) {
  const Ziggurat& widths = ziggurat();
  for (float& value : values) value = static_cast<float>(draw_normal(*this, widths));
}

std::vector<int64_t> Random::permutation(int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = size - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

// Four normals point in a uniform direction, so they make a uniform quaternion.
std::array<float, 9> Random::rotation() {
  std::array<float, 4> quaternion{};
  fill_normal(quaternion);
  const auto [w, x, y, z] = quaternion;
  const float s = 2 / (w * w + x * x + y * y + z * z);
  return {1 - s * (y * y + z * z), s * (x * y - z * w),     s * (x * z + y * w),
          s * (x * y + z * w),     1 - s * (x * x + z * z), s * (y * z - x * w),
          s * (x * z - y * w),     s * (y * z + x * w),     1 - s * (x * x + y * y)};
}

}  // namespace stemloop
