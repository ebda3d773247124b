// Attention, a tile of queries at a time: the logits never leave the cache.
#pragma once

#include "kernels/simd/tile.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

constexpr int kTileQueries = kManyRegisters ? 8 : 4;

// c = a b, or with `adds` c += a b, for `vectors` columns. c has room for whole tiles of rows.
inline void multiply(Strided a, int64_t rows, Matrix b, Matrix c, int64_t depth, int64_t vectors,
                     bool adds = false) {
  for (int64_t column = 0; column < vectors;) {
    const int64_t left = vectors - column;
    const int64_t width = left == 4 ? 2 : smaller(3, left);
    const auto tile = width == 3   ? multiply_tile<kTileQueries, 3>
                      : width == 2 ? multiply_tile<kTileQueries, 2>
                                   : multiply_tile<kTileQueries, 1>;
    for (int64_t row = 0; row < rows; row += kTileQueries) {
      tile(offset(a, row, 0), rows - row, b.at(0, column), c.at(row, column), depth, adds);
    }
    column += width;
  }
}

// Replaces a row of logits by unnormalised weights, and returns 1 / their sum.
inline Vec softmax_weights(Vec* logits, Row bias, int64_t keys) {
  constexpr float kNever = -1e30F;
  Vec peak = splat(kNever);
  Vec* next = logits;
  each_vector(keys, [&](int64_t at, int64_t count) {
    Vec& value = *next++;
    if (bias) value += bias.load(at, count);
    value = first_lanes(value, count, kNever);
    peak = larger(peak, value);
  });
  peak = largest(peak);
  Vec sum{};
  const Vec* end = logits + vectors_for(keys);
  for (; end - logits >= 3; logits += 3) {
    const Vecs<3> powers = exp(Vecs<3>{{logits[0] - peak, logits[1] - peak, logits[2] - peak}});
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) sum += logits[i] = powers.at[i];
  }
  for (; logits != end; ++logits) sum += * logits = exp(*logits - peak);
  return 1.F / total(sum);
}

// One head of one window of one group, and how its rows are laid out in scratch memory.
struct Window {
  Window(const AttentionProblem& problem, int64_t batch, int64_t group, int64_t index, int64_t head)
      : p(problem),
        batch(batch),
        group(group),
        index(index),
        head(head),
        head_vectors(vectors_for(p.head_size)),
        key_vectors(vectors_for(p.keys)) {}

  [[nodiscard]] int64_t windows() const { return p.length / p.queries; }
  [[nodiscard]] int64_t padded_head() const { return head_vectors * kLanes; }
  [[nodiscard]] int64_t padded_keys() const { return key_vectors * kLanes; }
  [[nodiscard]] int64_t first_key() const { return index * p.queries - (p.keys - p.queries) / 2; }
  [[nodiscard]] bool has_key(int64_t key) const {
    return first_key() + key >= 0 && first_key() + key < p.length;
  }
  [[nodiscard]] float scale() const {
    return 1.F / __builtin_sqrtf(static_cast<float>(p.head_size));
  }

  [[nodiscard]] Row row(const View& view, int64_t position) const {
    return {view, batch, group, position, head * p.head_size};
  }
  [[nodiscard]] Row bias(int64_t query) const {
    return {p.bias, batch * windows() + index, head, query};
  }

  // Keys across each row. An odd stride keeps a column's elements out of each other's cache sets.
  [[nodiscard]] Matrix across(Vec* data) const { return {data, key_vectors | 1}; }
  // A head's channels across each row.
  [[nodiscard]] Matrix down(Vec* data) const { return {data, head_vectors}; }

  // These copy what they need into locals: after each store through a Vec, members would be loaded
  // again. Keys beyond either end are zeros.
  void gather_across(const View& view, Matrix out) const {
    const Row first = row(view, first_key());
    const int64_t stride = view.stride2;
    const int64_t begin = -first_key();
    const int64_t end = p.length - first_key();
    for (int64_t block = 0, blocks = key_vectors, size = p.head_size; block < blocks; ++block) {
      each_vector(size, [&](int64_t at, int64_t count) {
        Vecs<kLanes> square;
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) {
          const int64_t key = block * kLanes + i;
          square.at[i] =
              key >= begin && key < end ? first.moved(key * stride).load(at, count) : Vec{};
        }
        transpose(square);
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) out.row(at + i)[block] = square.at[i];
      });
    }
  }

  void gather_down(const View& view, Matrix out) const {
    const int64_t begin = -smaller(0, first_key());
    const int64_t end = smaller(p.keys, p.length - first_key());
    std::memset(out.data, 0, begin * out.stride * sizeof(Vec));
    gather_rows(view, first_key() + begin, end - begin, 1, out.at(begin, 0));
    std::memset(out.row(end), 0, (p.keys - end) * out.stride * sizeof(Vec));
  }

  // A head's part of a row is too short for the processor to see the pattern by itself.
  void fetch_next_head(int64_t first, int64_t rows) const {
    const bool last = head + 1 == p.heads;
    const int64_t next_group = group + (last && windows() == 1 ? 1 : 0);
    const int64_t start = first + (last && windows() > 1 ? p.queries : 0);
    for (const View* view : {&p.q, &p.k, &p.v, &p.gate, &p.out}) {
      const Row next(*view, batch, next_group, start, last ? 0 : (head + 1) * p.head_size);
      for (int64_t i = 0; next && i < rows; ++i) next.moved(i * view->stride2).fetch(p.head_size);
    }
  }

  void gather_rows(const View& view, int64_t first, int64_t rows, float factor, Matrix out) const {
    const Row from = row(view, first);
    for (int64_t i = 0, stride = view.stride2, size = p.head_size; i < rows; ++i) {
      copy(from.moved(i * stride), size, out.row(i), factor);
    }
  }

  const AttentionProblem& p;
  int64_t batch, group, index, head, head_vectors, key_vectors;
};

inline void attend(const Window& w, Vec* scratch) {
  const AttentionProblem& p = w.p;
  const Matrix keys = w.across(scratch);
  const Matrix logits = w.across(keys.row(w.padded_head()));
  const Matrix values = w.down(logits.row(kTileQueries));
  const Matrix tile = w.down(values.row(w.padded_keys()));
  w.gather_across(p.k, keys);
  w.gather_down(p.v, values);
  for (int64_t query = 0; query < p.queries; query += kTileQueries) {
    const int64_t first = w.index * p.queries + query;
    const int64_t rows = smaller(kTileQueries, p.queries - query);
    w.fetch_next_head(first, rows);
    w.gather_rows(p.q, first, rows, w.scale(), tile);
    multiply(tile.floats(), rows, keys, logits, p.head_size, w.key_vectors);
    Vecs<kTileQueries> normalisers;
    for (int64_t i = 0; i < rows; ++i) {
      normalisers.at[i] = softmax_weights(logits.row(i), w.bias(query + i), p.keys);
    }
    multiply(logits.floats(), rows, values, tile, p.keys, w.head_vectors);
    for (int64_t i = 0; i < rows; ++i) {
      const Row out = w.row(p.out, first + i);
      const Row gate = w.row(p.gate, first + i);
      const Vec* sums = tile.row(i);
      each_vector(p.head_size, [&, normaliser = normalisers.at[i]](int64_t at, int64_t count) {
        const Vec value = *sums++ * normaliser;
        out.store(at, count, gate ? value * sigmoid(gate.load(at, count)) : value);
      });
    }
  }
}

[[gnu::flatten]] inline void attention(const AttentionProblem& problem, int64_t begin, int64_t end,
                                       float* scratch) {
  const AttentionProblem p = problem;  // A local copy cannot alias the output.
  const int64_t windows = p.length / p.queries;
  each_row({p.batch * p.groups, windows, p.heads}, begin, end,
           [&](int64_t sequence, int64_t window, int64_t head) {
             attend(Window(p, sequence / p.groups, sequence % p.groups, window, head),
                    reinterpret_cast<Vec*>(scratch));
           });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
