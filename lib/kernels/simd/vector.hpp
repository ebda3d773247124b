// The widest vector of floats that this build's instruction set has. Everything in simd/ lives in
// a namespace named after that set, so the linker never swaps one build's code for another's.
#pragma once

#include <cstring>
#include <initializer_list>
#include <numbers>
#include <utility>

#include "kernels/cpu.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

#ifdef __AVX512F__
constexpr int64_t kLanes = 16;
#elif defined(__AVX2__)
constexpr int64_t kLanes = 8;
#else
constexpr int64_t kLanes = 4;
#endif
constexpr bool kManyRegisters = kLanes == 16;  // 32 rather than 16.

using Vec = float __attribute__((vector_size(4 * kLanes), may_alias));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));
using Halves = uint16_t __attribute__((vector_size(2 * kLanes)));

inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
inline int64_t vectors_for(int64_t floats) { return (floats + kLanes - 1) / kLanes; }

inline Bits to_bits(Vec v) { return reinterpret_cast<Bits>(v); }
inline Vec from_bits(Bits bits) { return reinterpret_cast<Vec>(bits); }

inline Vec splat(float value) { return value - Vec{}; }
inline Vec larger(Vec a, Vec b) { return a < b ? b : a; }  // NaN in `a` stays NaN.

template <size_t... Lane>
constexpr Ints lane_numbers(std::index_sequence<Lane...> /*lanes*/) {
  return Ints{Lane...};
}
constexpr auto kEachLane = std::make_index_sequence<kLanes>();
constexpr Ints kLaneNumbers = lane_numbers(kEachLane);

inline Vec first_lanes(Vec v, int64_t count, float fill = 0) {
  return kLaneNumbers < static_cast<int32_t>(count) ? v : splat(fill);
}

template <int Distance, size_t... Lane>
Vec swap_lanes(Vec v, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (Lane ^ Distance)...);
}

// The result is in every lane.
template <int Distance = kLanes / 2, typename Combine>
Vec reduce(Vec v, Combine combine) {
  v = combine(v, swap_lanes<Distance>(v, kEachLane));
  if constexpr (Distance > 1) return reduce<Distance / 2>(v, combine);
  return v;
}
inline Vec total(Vec v) {
  return reduce(v, [](Vec a, Vec b) { return a + b; });
}
inline Vec largest(Vec v) {
  return reduce(v, [](Vec a, Vec b) { return larger(a, b); });
}

template <int Offset, size_t... Lane>
Vec interleave(Vec a, Vec b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (Offset + Lane / 2 + Lane % 2 * kLanes)...);
}

// std::array would drop the vector's attributes.
template <int Size>
struct Vecs {
  Vec at[Size];  // NOLINT(modernize-avoid-c-arrays)
};

inline void transpose(Vecs<kLanes>& rows) {
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
    const Vecs<kLanes> old = rows;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      rows.at[2 * i] = interleave<0>(old.at[i], old.at[i + kLanes / 2], kEachLane);
      rows.at[2 * i + 1] = interleave<kLanes / 2>(old.at[i], old.at[i + kLanes / 2], kEachLane);
    }
  }
}

// To about one unit in the last place, for |x| up to 60; beyond, it stays at that value, far from
// the denormal numbers that slow a CPU down.
// The vectors advance together, since one alone is a long chain of waits.
template <int Size>
[[gnu::always_inline]] inline Vecs<Size> exp(Vecs<Size> x) {
  constexpr float kLimit = 60;
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves an integer in the low bits.
  // ln 2 in two parts, the first short enough that its product with n is exact.
  constexpr double kCoarse = 355.0 / 512;
  Vecs<Size> shifted;
  Vecs<Size> series;
#pragma GCC unroll 4
  for (int i = 0; i < Size; ++i) {
    Vec& r = x.at[i];
    r = larger(r > kLimit ? splat(kLimit) : r, splat(-kLimit));
    shifted.at[i] = r * std::numbers::log2e_v<float> + kRounder;
    const Vec n = shifted.at[i] - kRounder;
    r = r - n * static_cast<float>(kCoarse) - n * static_cast<float>(std::numbers::ln2 - kCoarse);
    series.at[i] = splat(1.F / 5040);
  }
#pragma GCC unroll 7
  for (const float term : {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F}) {
#pragma GCC unroll 4
    for (int i = 0; i < Size; ++i) series.at[i] = series.at[i] * x.at[i] + term;
  }
#pragma GCC unroll 4
  for (int i = 0; i < Size; ++i) series.at[i] *= from_bits((to_bits(shifted.at[i]) + 127) << 23);
  return series;
}

inline Vec exp(Vec x) { return exp(Vecs<1>{{x}}).at[0]; }

inline Vec sigmoid(Vec x) { return 1.F / (1.F + exp(-x)); }

inline Vec sqrt(Vec v) {
  for (int i = 0; i < kLanes; ++i) v[i] = __builtin_sqrtf(v[i]);
  return v;
}

// One row of a View. `count` is the number of elements that remain, and may exceed a vector.
class Row {
 public:
  Row(const View& view, int64_t i0, int64_t i1, int64_t i2, int64_t column = 0)
      : bf16_(view.bf16), data_(static_cast<char*>(view.data)) {
    if (data_ == nullptr) return;
    data_ += (i0 * view.stride0 + i1 * view.stride1 + i2 * view.stride2 + column) * (bf16_ ? 2 : 4);
  }
  explicit Row(const float* floats)
      : bf16_(false), data_(reinterpret_cast<char*>(const_cast<float*>(floats))) {}

  // The row that starts this many elements further on.
  [[nodiscard]] Row moved(int64_t elements) const {
    Row next = *this;
    if (data_ != nullptr) next.data_ += elements * (bf16_ ? 2 : 4);
    return next;
  }

  explicit operator bool() const { return data_ != nullptr; }

  [[nodiscard]] [[gnu::always_inline]] Vec load(int64_t at, int64_t count) const {
    if (bf16_) return from_bits(__builtin_convertvector(read<Halves>(at, count), Bits) << 16);
    return from_bits(read<Bits>(at, count));
  }

  // Asks for elements that will soon be used. They need not exist.
  [[gnu::always_inline]] void fetch(int64_t count) const {
    constexpr int64_t kLineBytes = 64;
    for (int64_t byte = 0; byte < count * (bf16_ ? 2 : 4); byte += kLineBytes) {
      __builtin_prefetch(data_ + byte, 0, 2);
      asm volatile("");  // Or GCC deletes a function that only prefetches.
    }
  }

  [[gnu::always_inline]] void store(int64_t at, int64_t count, Vec value) const {
    const Bits bits = to_bits(value);
    if (bf16_) {
      // To nearest, ties to even. Arithmetic only makes NaNs whose low bits are clear.
      write(at, count, __builtin_convertvector((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16, Halves));
    } else {
      write(at, count, bits);
    }
  }

 private:
  template <typename Stored>
  [[nodiscard]] [[gnu::always_inline]] Stored read(int64_t at, int64_t count) const {
    constexpr int64_t kSize = sizeof(Stored) / kLanes;
    if (count < kLanes) [[unlikely]]
      return read_part<Stored>(data_ + at * kSize, count * kSize);
    Stored value;
    std::memcpy(&value, data_ + at * kSize, sizeof(value));
    return value;
  }

  template <typename Stored>
  [[gnu::always_inline]] void write(int64_t at, int64_t count, Stored value) const {
    constexpr int64_t kSize = sizeof(Stored) / kLanes;
    if (count < kLanes) {
      write_part(data_ + at * kSize, count * kSize, value);
    } else {
      std::memcpy(data_ + at * kSize, &value, sizeof(value));
    }
  }

  template <typename Stored>
  [[gnu::noinline]] static Stored read_part(const char* from, int64_t bytes) {
    Stored value{};
    std::memcpy(&value, from, bytes);
    return value;
  }

  template <typename Stored>
  [[gnu::noinline]] static void write_part(char* to, int64_t bytes, Stored value) {
    std::memcpy(to, &value, bytes);
  }

  bool bf16_;
  char* data_;
};

// Calls step(column, count) for each vector of a row. The whole ones get a constant count.
template <typename Step>
[[gnu::always_inline]] inline void each_vector(int64_t width, Step step) {
  int64_t at = 0;
  for (; at + kLanes <= width; at += kLanes) step(at, kLanes);
  if (at < width) step(at, width - at);
}

// Calls step(i0, i1, i2) for the rows [begin, end).
template <typename Step>
[[gnu::always_inline]] inline void each_row(const Shape& shape, int64_t begin, int64_t end,
                                            Step step) {
  int64_t i2 = begin % shape.size2;
  int64_t i1 = begin / shape.size2 % shape.size1;
  int64_t i0 = begin / shape.size2 / shape.size1;
  for (int64_t row = begin; row < end; ++row) {
    step(i0, i1, i2);
    if (++i2 < shape.size2) continue;
    i2 = 0;
    if (++i1 < shape.size1) continue;
    i1 = 0;
    ++i0;
  }
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
