// Norms, gates and residual updates: one pass over memory each.
#pragma once

#include "kernels/simd/vector.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

struct RowSet {
  RowSet(const RowProblem& p, int64_t i0, int64_t i1, int64_t i2)
      : out(p.out, i0, i1, i2),
        x(p.x, i0, i1, i2),
        first(p.first, i0, i1, i2),
        second(p.second, i0, i1, i2) {}
  Row out, x, first, second;
};

template <bool Centred>
[[gnu::flatten]] void norm(const RowProblem& problem, int64_t begin, int64_t end) {
  const RowProblem p = problem;  // A local copy cannot alias the output.
  const int64_t width = p.shape.width;
  const float inverse_width = 1.F / static_cast<float>(width);
  each_row(p.shape, begin, end, [&](int64_t i0, int64_t i1, int64_t i2) {
    const RowSet r(p, i0, i1, i2);
    Vec mean{};
    if constexpr (Centred) {
      each_vector(width, [&](int64_t at, int64_t count) { mean += r.x.load(at, count); });
      mean = total(mean) * inverse_width;
    }
    Vec squares{};
    each_vector(width, [&](int64_t at, int64_t count) {
      const Vec deviation = first_lanes(r.x.load(at, count) - mean, count);
      squares += deviation * deviation;
    });
    const float scale = 1.F / __builtin_sqrtf(total(squares)[0] * inverse_width + p.epsilon);
    each_vector(width, [&](int64_t at, int64_t count) {
      Vec value = (r.x.load(at, count) - mean) * scale;
      if (r.first) value *= r.first.load(at, count);
      if (r.second) value += r.second.load(at, count);
      r.out.store(at, count, value);
    });
  });
}

template <typename Formula>
[[gnu::always_inline]] inline void pointwise(const RowProblem& problem, int64_t begin, int64_t end,
                                             Formula formula) {
  const RowProblem p = problem;
  each_row(p.shape, begin, end, [&](int64_t i0, int64_t i1, int64_t i2) {
    const RowSet r(p, i0, i1, i2);
    each_vector(p.shape.width,
                [&](int64_t at, int64_t count) { r.out.store(at, count, formula(r, at, count)); });
  });
}

[[gnu::flatten]] inline void swiglu(const RowProblem& p, int64_t begin, int64_t end) {
  pointwise(p, begin, end, [](const RowSet& r, int64_t at, int64_t count) {
    const Vec x = r.x.load(at, count);
    return x * r.first.load(at, count) / (1.F + exp(-x));
  });
}

[[gnu::flatten]] inline void gate(const RowProblem& p, int64_t begin, int64_t end) {
  pointwise(p, begin, end, [](const RowSet& r, int64_t at, int64_t count) {
    return r.x.load(at, count) / (1.F + exp(-r.first.load(at, count)));
  });
}

[[gnu::flatten]] inline void accumulate(const RowProblem& p, int64_t begin, int64_t end) {
  pointwise(p, begin, end, [](const RowSet& r, int64_t at, int64_t count) {
    const Vec x = r.x.load(at, count);
    return r.out.load(at, count) + (r.first ? x * r.first.load(at, count) : x);
  });
}

[[gnu::flatten]] inline void rectified_mean(const RunProblem& problem, int64_t begin, int64_t end) {
  const RunProblem p = problem;
  each_row(p.shape, begin, end, [&](int64_t batch, int64_t sample, int64_t run) {
    const int64_t first = p.first[batch * p.shape.size2 + run];
    const int64_t rows = p.count[batch * p.shape.size2 + run];
    const Row out(p.out, batch, sample, run);
    each_vector(p.shape.width, [&](int64_t at, int64_t count) {
      Vec sum{};
      for (int64_t row = first; row < first + rows; ++row) {
        sum += larger(Row(p.x, batch, sample, row).load(at, count), Vec{});
      }
      out.store(at, count, sum / static_cast<float>(rows));
    });
  });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
