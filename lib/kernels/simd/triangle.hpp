// The triangle product with channels across the vector lanes, so that nothing is transposed.
#pragma once

#include "kernels/simd/vector.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

constexpr int64_t kTileRows = kManyRegisters ? 4 : 3, kTileColumns = kManyRegisters ? 6 : 4;
constexpr int64_t kBlock = TriangleProblem::kBlock, kDepth = TriangleProblem::kDepth;

// A block of rows of one batch and one vector of channels.
struct Slab {
  int64_t batch, first, rows, channel, channels;
};

// As [tile, k, row in tile], the last tile filled with copies.
template <int64_t Tile>
void pack_slab(const View& view, const Slab& slab, int64_t first_k, int64_t depth, Vec* packed) {
  for (int64_t i = 0; i < (slab.rows + Tile - 1) / Tile * Tile; ++i) {
    const Row row(view, slab.batch, slab.first + smaller(i, slab.rows - 1), first_k, slab.channel);
    Vec* to = packed + i / Tile * Tile * depth + i % Tile;
    for (int64_t k = 0, stride = view.stride2, channels = slab.channels; k < depth; ++k) {
      to[k * Tile] = row.moved(k * stride).load(0, channels);
    }
  }
}

inline void add_tile(const Vec* a, const Vec* b, int64_t depth, bool fresh, Vec* out) {
  Vecs<kTileRows * kTileColumns> sums;
#pragma GCC unroll 24
  for (int64_t t = 0; t < kTileRows * kTileColumns; ++t) {
    sums.at[t] = fresh ? Vec{} : out[t / kTileColumns * kBlock + t % kTileColumns];
  }
  for (int64_t k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
#pragma GCC unroll 24
    for (int64_t t = 0; t < kTileRows * kTileColumns; ++t) {
      sums.at[t] += a[t / kTileColumns] * b[t % kTileColumns];
    }
  }
#pragma GCC unroll 24
  for (int64_t t = 0; t < kTileRows * kTileColumns; ++t) {
    out[t / kTileColumns * kBlock + t % kTileColumns] = sums.at[t];
  }
}

inline void triangle_block(const TriangleProblem& p, Slab left, Slab right, Vec* sums) {
  Vec* a = sums + kBlock * kBlock;
  Vec* b = a + kBlock * kDepth;
  for (int64_t k = 0; k < p.depth; k += kDepth) {
    const int64_t depth = smaller(kDepth, p.depth - k);
    pack_slab<kTileRows>(p.a, left, k, depth, a);
    pack_slab<kTileColumns>(p.b, right, k, depth, b);
    for (int64_t j = 0; j < right.rows; j += kTileColumns) {
      for (int64_t i = 0; i < left.rows; i += kTileRows) {
        // The right factor is too large for any cache, so its next slab is asked for early.
        constexpr int64_t kShare = kDepth * kTileRows / kBlock;
        for (int64_t row = right.first + j; row < right.first + j + kTileColumns; ++row) {
          Row(p.b, right.batch, row, k + kDepth + i / kTileRows * kShare).fetch(kShare * kLanes);
        }
        add_tile(a + i * depth, b + j * depth, depth, k == 0, sums + i * kBlock + j);
      }
    }
  }
  for (int64_t i = 0; i < left.rows; ++i) {
    const Row out(p.out, left.batch, left.first + i, right.first, left.channel);
    for (int64_t j = 0, columns = right.rows, stride = p.out.stride2; j < columns; ++j) {
      out.moved(j * stride).store(0, left.channels, sums[i * kBlock + j]);
    }
  }
}

[[gnu::flatten]] inline void triangle_product(const TriangleProblem& problem, int64_t begin,
                                              int64_t end, float* scratch) {
  const TriangleProblem p = problem;
  const int64_t down = (p.shape.size1 + kBlock - 1) / kBlock;
  const int64_t across = (p.shape.size2 + kBlock - 1) / kBlock;
  const Shape tasks{p.shape.size0, vectors_for(p.shape.width), down * across};
  each_row(tasks, begin, end, [&](int64_t batch, int64_t vector, int64_t pair) {
    const auto slab = [&](int64_t block, int64_t size) {
      return Slab{batch, block * kBlock, smaller(kBlock, size - block * kBlock), vector * kLanes,
                  p.shape.width - vector * kLanes};
    };
    triangle_block(p, slab(pair / across, p.shape.size1), slab(pair % across, p.shape.size2),
                   reinterpret_cast<Vec*>(scratch));
  });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
