// Attention's backward pass. It computes the weights again, a block of queries at a time.
#pragma once

#include "kernels/simd/attention.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

class AttentionGradientWindow {
 public:
  AttentionGradientWindow(const AttentionGradientProblem& problem, const Window& window,
                          int64_t split, float* scratch)
      : p_(problem),
        w_(window),
        bias_row_((split * p_.forward.batch + w_.batch) * w_.windows() + w_.index),
        keys_across_(w_.across(reinterpret_cast<Vec*>(scratch))),
        values_across_(w_.across(keys_across_.row(w_.padded_head()))),
        weights_(w_.across(values_across_.row(w_.padded_head()))),
        slopes_(w_.across(weights_.row(kQueries))),
        keys_(w_.down(slopes_.row(kQueries))),
        key_sums_(w_.down(keys_.row(w_.padded_keys()))),
        value_sums_(w_.down(key_sums_.row(w_.padded_keys()))),
        queries_(w_.down(value_sums_.row(w_.padded_keys()))),
        incoming_(w_.down(queries_.row(kQueries))),
        tile_(w_.down(incoming_.row(kQueries))) {}

  void run() const {
    const AttentionProblem& f = p_.forward;
    w_.gather_across(f.k, keys_across_);
    w_.gather_across(f.v, values_across_);
    w_.gather_down(f.k, keys_);
    for (int64_t query = 0; query < f.queries; query += kQueries) {
      add_block(query, smaller(kQueries, f.queries - query));
    }
    for (int64_t key = 0; key < f.keys; ++key) {
      if (!w_.has_key(key)) continue;
      add_to(w_.row(p_.k, w_.first_key() + key), key_sums_.row(key), f.head_size);
      add_to(w_.row(p_.v, w_.first_key() + key), value_sums_.row(key), f.head_size);
    }
  }

 private:
  static constexpr int64_t kQueries = AttentionGradientProblem::kBlock;

  static void add_to(Row out, const Vec* values, int64_t width, float scale = 1) {
    each_vector(width, [&](int64_t at, int64_t count) {
      out.store(at, count, out.load(at, count) + *values++ * scale);
    });
  }

  // Turns row i's logits into weights, and its gradient by weight into that by logit.
  void through_softmax(int64_t query, int64_t i) const {
    const int64_t keys = p_.forward.keys;
    Vec* weights = weights_.row(i);
    Vec* slopes = slopes_.row(i);
    const Vec normaliser = softmax_weights(weights, w_.bias(query + i), keys);
    Vec mean{};
    for (int64_t v = 0; v < w_.key_vectors; ++v) mean += (weights[v] *= normaliser) * slopes[v];
    mean = total(mean);
    for (int64_t v = 0; v < w_.key_vectors; ++v) slopes[v] = weights[v] * (slopes[v] - mean);
    if (const Row bias(p_.bias, bias_row_, w_.head, query + i); bias) add_to(bias, slopes, keys);
  }

  void add_block(int64_t query, int64_t rows) const {
    const AttentionProblem& f = p_.forward;
    const int64_t first = w_.index * f.queries + query;
    w_.gather_rows(f.q, first, rows, w_.scale(), queries_);
    w_.gather_rows(f.out, first, rows, 1, incoming_);
    multiply(queries_.floats(), rows, keys_across_, weights_, f.head_size, w_.key_vectors);
    multiply(incoming_.floats(), rows, values_across_, slopes_, f.head_size, w_.key_vectors);
    for (int64_t i = 0; i < rows; ++i) through_softmax(query, i);
    multiply(slopes_.floats(), rows, keys_, tile_, f.keys, w_.head_vectors);
    for (int64_t i = 0; i < rows; ++i) {
      add_to(w_.row(p_.q, first + i), tile_.row(i), f.head_size, w_.scale());
    }
    const bool adds = query > 0;
    multiply(transposed(slopes_.floats()), f.keys, queries_, key_sums_, rows, w_.head_vectors,
             adds);
    multiply(transposed(weights_.floats()), f.keys, incoming_, value_sums_, rows, w_.head_vectors,
             adds);
  }

  const AttentionGradientProblem& p_;
  Window w_;
  int64_t bias_row_;
  Matrix keys_across_, values_across_, weights_, slopes_;
  Matrix keys_, key_sums_, value_sums_, queries_, incoming_, tile_;
};

[[gnu::flatten]] inline void attention_gradient(const AttentionGradientProblem& p, int64_t begin,
                                                int64_t end, float* scratch) {
  const AttentionProblem& f = p.forward;
  each_row(
      {f.batch, p.splits, f.heads}, begin, end, [&](int64_t batch, int64_t split, int64_t head) {
        for (int64_t group = split; group < f.groups; group += p.splits) {
          for (int64_t window = 0; window < f.length / f.queries; ++window) {
            AttentionGradientWindow(p, Window(f, batch, group, window, head), split, scratch).run();
          }
        }
      });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
