// fp32 matrix products. One operand is packed into panels and the other is read where it lies, so
// large weights are never copied.
#pragma once

#include "kernels/simd/tile.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

constexpr int kProductRows = kManyRegisters ? 8 : 6, kPanelVectors = kManyRegisters ? 3 : 2;
constexpr int64_t kPanel = kPanelVectors * kLanes;

inline Row float_row(const Strided& m, int64_t row) { return Row(m.data + row * m.row_stride); }

// Calls store(column, vector) for `columns` columns of up to kLanes rows, which are contiguous.
template <typename Store>
[[gnu::always_inline]] inline void each_column(const Strided& m, int64_t rows, int64_t columns,
                                               Store store) {
  each_vector(columns, [&](int64_t at, int64_t count) {
    Vecs<kLanes> square;
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) {
      square.at[i] = float_row(m, smaller(i, rows - 1)).load(at, count);
    }
    transpose(square);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) {
      if (i < count) store(at + i, square.at[i]);
    }
  });
}

[[gnu::flatten]] inline void pack(const PackProblem& problem, int64_t begin, int64_t end) {
  const PackProblem p = problem;
  const int64_t pieces = p.pieces();
  for (int64_t task = begin; task < end; ++task) {
    // Neighbouring tasks read neighbouring memory.
    const bool along_depth = p.from.column_stride == 1;
    const int64_t panels = (p.rows + kPanel - 1) / kPanel;
    const int64_t first = (along_depth ? task / pieces : task % panels) * kPanel;
    const int64_t k = (along_depth ? task % pieces : task / panels) * PackProblem::kPiece;
    const int64_t depth = smaller(PackProblem::kPiece, p.depth - k);
    const Matrix panel{reinterpret_cast<Vec*>(p.panels + first * p.depth + k * kPanel),
                       kPanelVectors};
    each_vector(smaller(kPanel, p.rows - first), [&](int64_t at, int64_t rows) {
      const Strided from = offset(p.from, first + at, k);
      const auto store = [&](int64_t i, Vec value) { panel.row(i)[at / kLanes] = value; };
      if (along_depth) {
        each_column(from, rows, depth, store);
      } else {
        for (int64_t i = 0; i < depth; ++i) store(i, float_row(transposed(from), i).load(0, rows));
      }
    });
  }
}

// Stores finished sums, with the bias from its element `first` on.
class Sink {
 public:
  Sink(const ProductProblem& p, int64_t first)
      : bias_(p.bias == nullptr ? nullptr : p.bias + first), adds_(p.adds) {}

  void operator()(const Row& out, int64_t at, int64_t count, Vec value) const {
    if (bias_) value += bias_.load(at, count);
    out.store(at, count, adds_ ? value + out.load(at, count) : value);
  }

 private:
  Row bias_;
  bool adds_;
};

class ProductTask {
 public:
  ProductTask(const ProductProblem& problem, int64_t task, float* scratch)
      : p_(problem),
        first_row_(task % p_.blocks() * kRows),
        rows_(smaller(kRows, p_.rows - first_row_)),
        first_column_(task / p_.blocks() * p_.chunk),
        columns_(smaller(p_.chunk, p_.columns - first_column_)),
        gathered_{reinterpret_cast<Vec*>(scratch), kRows / kLanes},
        sums_{gathered_.row(ProductProblem::kDepth), vectors_for(columns_) | 1} {}

  void run() const {
    for (int64_t k = 0; k < p_.depth; k += ProductProblem::kDepth) {
      add_depth(k, smaller(ProductProblem::kDepth, p_.depth - k));
    }
    const Strided out = offset(p_.out, first_row_, first_column_);
    if (out.column_stride == 1) {
      write(out);
    } else {
      write_transposed(transposed(out));
    }
  }

 private:
  static constexpr int64_t kRows = ProductProblem::kRows;
  static constexpr int64_t kLine = 16;  // Floats in a cache line.

  // Where the depth is the slow axis, each step of it would touch another page.
  [[nodiscard]] Strided direct_block(int64_t k, int64_t depth) const {
    const Strided block = offset(p_.direct, first_row_, k);
    if (block.column_stride == 1) return block;
    const Matrix gathered = gathered_;
    for (int64_t i = 0, rows = rows_; i < depth; ++i) {
      copy(float_row(transposed(block), i), rows, gathered.row(i));
    }
    return transposed(gathered_.floats());
  }

  void add_depth(int64_t k, int64_t depth) const {
    const Strided block = direct_block(k, depth);
    // The rows that come next arrive from memory meanwhile, a share with each panel.
    const bool deeper = k + depth < p_.depth;
    const Strided next =
        offset(p_.direct, first_row_ + (deeper ? 0 : kRows), deeper ? k + depth : 0);
    const int64_t share = (depth / kLine * kPanel + columns_ - 1) / columns_ * kLine;
    for (int64_t column = 0, fetched = 0; column < columns_; column += kPanel, fetched += share) {
      float* start = p_.panels + (first_column_ + column) * p_.depth + k * kPanel;
      const Matrix panel{reinterpret_cast<Vec*>(start), kPanelVectors};
      for (int64_t row = 0; row < rows_; row += kProductRows) {
        if (next.column_stride == 1) {
          fetch(offset(next, row, fetched), kProductRows, smaller(share, depth - fetched));
        }
        if (!deeper) fetch_out(row, column);
        multiply(offset(block, row, 0), rows_ - row, panel, sums_.at(row, column / kLanes), depth,
                 vectors_for(columns_ - column), k > 0);
      }
    }
  }

  static void fetch(const Strided& m, int64_t rows, int64_t floats) {
    for (int64_t i = 0; i < rows; ++i) float_row(m, i).fetch(floats);
  }

  // One tile's share of where this panel's results go, so that writing them does not wait.
  void fetch_out(int64_t row, int64_t column) const {
    const Strided out = offset(p_.out, first_row_, first_column_ + column);
    constexpr int64_t kShare = kPanel * kProductRows / kRows;
    if (out.column_stride == 1) {
      fetch(offset(out, row, 0), kProductRows, kPanel);
    } else {
      fetch(offset(transposed(out), row / kProductRows * kShare, 0), kShare, kRows);
    }
  }

  static void multiply(Strided a, int64_t rows, Matrix b, Matrix c, int64_t depth, int64_t vectors,
                       bool adds) {
    if (vectors >= kPanelVectors) {
      multiply_tile<kProductRows, kPanelVectors>(a, rows, b, c, depth, adds);
    } else if (vectors == 2) {
      multiply_tile<kProductRows, 2>(a, rows, b, c, depth, adds);
    } else {
      multiply_tile<kProductRows, 1>(a, rows, b, c, depth, adds);
    }
  }

  // Members are copied out first: after each store through a Vec they would be loaded again.
  void write(Strided out) const {
    const Sink sink(p_, first_column_);
    const Matrix sums = sums_;
    for (int64_t i = 0, rows = rows_, columns = columns_; i < rows; ++i) {
      const Row to = float_row(out, i);
      const Vec* from = sums.row(i);
      each_vector(columns, [&](int64_t at, int64_t count) { sink(to, at, count, *from++); });
    }
  }

  void write_transposed(Strided out) const {
    const Sink sink(p_, first_row_);
    const Strided sums = sums_.floats();
    for (int64_t column = 0, rows = rows_, columns = columns_; column < columns; column += kLanes) {
      each_vector(rows, [&](int64_t at, int64_t count) {
        each_column(
            offset(sums, at, column), count, smaller(kLanes, columns - column),
            [&](int64_t i, Vec value) { sink(float_row(out, column + i), at, count, value); });
      });
    }
  }

  ProductProblem p_;
  int64_t first_row_, rows_, first_column_, columns_;
  Matrix gathered_, sums_;
};

[[gnu::flatten]] inline void product(const ProductProblem& p, int64_t begin, int64_t end,
                                     float* scratch) {
  for (int64_t task = begin; task < end; ++task) ProductTask(p, task, scratch).run();
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
