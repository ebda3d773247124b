// Attention, a tile of queries at a time: the logits never leave the cache.
#pragma once

#include "kernels/simd/vector.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

constexpr int64_t kTileQueries = kManyRegisters ? 8 : 4;

struct Matrix {
  Vec* data;
  int64_t stride;  // In vectors.
  [[nodiscard]] Vec* row(int64_t i) const { return data + i * stride; }
};

// Columns [column, column + Width) of c = a b, where a has kTileQueries rows of `depth` floats.
template <int Width>
void multiply_tile(Matrix a, Matrix b, Matrix c, int64_t depth, int64_t column) {
  Vecs<kTileQueries * Width> sums{};
  const auto* left = reinterpret_cast<const float*>(a.data);
  for (int64_t k = 0; k < depth; ++k) {
    const Vec* right = b.row(k) + column;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kTileQueries; ++i) {
      const float factor = left[i * a.stride * kLanes + k];
#pragma GCC unroll 3
      for (int j = 0; j < Width; ++j) sums.at[i * Width + j] += factor * right[j];
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < kTileQueries; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j < Width; ++j) c.row(i)[column + j] = sums.at[i * Width + j];
  }
}

inline void multiply(Matrix a, Matrix b, Matrix c, int64_t depth, int64_t columns) {
  int64_t column = 0;
  for (; columns - column >= 3 && columns - column != 4; column += 3) {
    multiply_tile<3>(a, b, c, depth, column);
  }
  for (; columns - column >= 2; column += 2) multiply_tile<2>(a, b, c, depth, column);
  if (column < columns) multiply_tile<1>(a, b, c, depth, column);
}

// Replaces a row of logits by unnormalised weights, and returns 1 / their sum.
inline Vec softmax_weights(Vec* logits, const Row& bias, int64_t keys) {
  constexpr float kNever = -1e30F;
  Vec peak = splat(kNever);
  each_vector(keys, [&](int64_t at, int64_t count) {
    Vec& value = logits[at / kLanes];
    if (bias) value += bias.load(at, count);
    value = first_lanes(value, count, kNever);
    peak = larger(peak, value);
  });
  peak = largest(peak);
  Vec sum{};
  for (int64_t i = 0; i < vectors_for(keys); ++i) sum += logits[i] = exp(logits[i] - peak);
  return 1.F / total(sum);
}

class AttentionTask {
 public:
  AttentionTask(const AttentionProblem& problem, int64_t task, float* scratch)
      : p_(problem),
        windows_(p_.length / p_.queries),
        head_(task % p_.heads),
        window_(task / p_.heads % windows_),
        group_(task / p_.heads / windows_ % p_.groups),
        batch_(task / p_.heads / windows_ / p_.groups),
        head_vectors_(vectors_for(p_.head_size)),
        key_vectors_(vectors_for(p_.keys)),
        // An odd stride keeps a column's elements out of each other's cache sets.
        keys_{reinterpret_cast<Vec*>(scratch), key_vectors_ | 1},
        values_{keys_.row(head_vectors_ * kLanes), head_vectors_},
        logits_{values_.row(key_vectors_ * kLanes), key_vectors_ | 1},
        tile_{logits_.row(kTileQueries), head_vectors_} {}

  void run() const {
    pack_keys_and_values();
    for (int64_t query = 0; query < p_.queries; query += kTileQueries) {
      attend(query, smaller(kTileQueries, p_.queries - query));
    }
  }

 private:
  [[nodiscard]] Row row(const View& view, int64_t position) const {
    return {view, batch_, group_, position, head_ * p_.head_size};
  }

  // The keys are stored transposed. Positions beyond either end are zeros.
  void pack_keys_and_values() const {
    const int64_t first = window_ * p_.queries - (p_.keys - p_.queries) / 2;
    for (int64_t block = 0; block < key_vectors_; ++block) {
      each_vector(p_.head_size, [&](int64_t at, int64_t count) {
        Vecs<kLanes> square;
        for (int64_t i = 0; i < kLanes; ++i) {
          const int64_t position = first + block * kLanes + i;
          const bool exists = position >= 0 && position < p_.length;
          square.at[i] = exists ? row(p_.k, position).load(at, count) : Vec{};
          values_.row(block * kLanes + i)[at / kLanes] =
              exists ? row(p_.v, position).load(at, count) : Vec{};
        }
        transpose(square);
        for (int64_t i = 0; i < kLanes; ++i) keys_.row(at + i)[block] = square.at[i];
      });
    }
  }

  void attend(int64_t query, int64_t rows) const {
    const int64_t first = window_ * p_.queries + query;
    const float scale = 1.F / __builtin_sqrtf(static_cast<float>(p_.head_size));
    for (int64_t i = 0; i < kTileQueries; ++i) {
      const Row q = row(p_.q, first + smaller(i, rows - 1));
      each_vector(p_.head_size, [&](int64_t at, int64_t count) {
        tile_.row(i)[at / kLanes] = q.load(at, count) * scale;
      });
    }
    multiply(tile_, keys_, logits_, p_.head_size, key_vectors_);
    Vecs<kTileQueries> normalisers;
    for (int64_t i = 0; i < rows; ++i) {
      const Row bias(p_.bias, batch_ * windows_ + window_, head_, query + i);
      normalisers.at[i] = softmax_weights(logits_.row(i), bias, p_.keys);
    }
    multiply(logits_, values_, tile_, p_.keys, head_vectors_);
    for (int64_t i = 0; i < rows; ++i) {
      const Row out = row(p_.out, first + i);
      const Row gate = row(p_.gate, first + i);
      each_vector(p_.head_size, [&](int64_t at, int64_t count) {
        const Vec value = tile_.row(i)[at / kLanes] * normalisers.at[i];
        out.store(at, count, gate ? value * sigmoid(gate.load(at, count)) : value);
      });
    }
  }

  AttentionProblem p_;
  int64_t windows_, head_, window_, group_, batch_, head_vectors_, key_vectors_;
  Matrix keys_, values_, logits_, tile_;
};

[[gnu::flatten]] inline void attention(const AttentionProblem& p, int64_t begin, int64_t end,
                                       float* scratch) {
  for (int64_t task = begin; task < end; ++task) AttentionTask(p, task, scratch).run();
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
