// The innermost loop of every matrix product: a tile of sums that stays in registers.
#pragma once

#include "kernels/simd/vector.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

// Rows of whole, aligned vectors.
struct Matrix {
  Vec* data;
  int64_t stride;  // In vectors.
  [[nodiscard]] Vec* row(int64_t i) const { return data + i * stride; }
  [[nodiscard]] Matrix at(int64_t i, int64_t vector) const { return {row(i) + vector, stride}; }
  [[nodiscard]] Strided floats() const {
    return {reinterpret_cast<float*>(data), stride * kLanes, 1};
  }
};

[[gnu::always_inline]] inline void copy(Row from, int64_t count, Vec* to, float factor = 1) {
  each_vector(count, [&](int64_t at, int64_t left) { *to++ = from.load(at, left) * factor; });
}

inline Strided offset(const Strided& m, int64_t row, int64_t column) {
  return {m.data + row * m.row_stride + column * m.column_stride, m.row_stride, m.column_stride};
}
inline Strided transposed(const Strided& m) { return {m.data, m.column_stride, m.row_stride}; }

// c = a b, or with `adds` c += a b, for Rows rows and Width vectors. Rows of a from `rows` on are
// not read. Each sum runs along the depth in order, so no choice of rows or columns changes it.
template <int Rows, int Width>
[[gnu::noinline]] void multiply_tile(const Strided& a, int64_t rows, Matrix b, Matrix c,
                                     int64_t depth, bool adds) {
  constexpr int64_t kAhead = 8;  // Rows of b.
  Vecs<Rows * Width> sums;
  const float* left[Rows];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 24
  for (int t = 0; t < Rows * Width; ++t) {
    left[t / Width] = a.data + smaller(t / Width, rows - 1) * a.row_stride;
    sums.at[t] = Vec{};
  }
  const Vec* right = b.data;
  int64_t k = 0;
  // Unrolled, GCC spills the sums.
#pragma GCC unroll 1
  for (const Vec* end = b.row(depth); right != end; right += b.stride, k += a.column_stride) {
    __builtin_prefetch(right + kAhead * b.stride);
#pragma GCC unroll 24
    for (int t = 0; t < Rows * Width; ++t) sums.at[t] += left[t / Width][k] * right[t % Width];
  }
#pragma GCC unroll 24
  for (int t = 0; t < Rows * Width; ++t) {
    // Added last: one running sum over a depth of thousands would round twice as badly.
    Vec& out = c.row(t / Width)[t % Width];
    out = adds ? out + sums.at[t] : sums.at[t];
  }
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
