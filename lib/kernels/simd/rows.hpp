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

// formula(x, first) gives the two slopes.
template <typename Formula>
[[gnu::always_inline]] inline void pair_gradient(const RowPairProblem& problem, int64_t begin,
                                                 int64_t end, Formula formula) {
  const RowPairProblem p = problem;
  each_row(p.shape, begin, end, [&](int64_t i0, int64_t i1, int64_t i2) {
    const auto row = [&](const View& view) { return Row(view, i0, i1, i2); };
    const RowSet in({.out = p.incoming, .x = p.x, .first = p.first}, i0, i1, i2);
    const Row x_gradient = row(p.x_gradient);
    const Row first_gradient = row(p.first_gradient);
    each_vector(p.shape.width, [&](int64_t at, int64_t count) {
      const Vec incoming = in.out.load(at, count);
      const Vecs<2> slopes = formula(in.x.load(at, count), in.first.load(at, count));
      x_gradient.store(at, count, incoming * slopes.at[0]);
      first_gradient.store(at, count, incoming * slopes.at[1]);
    });
  });
}

[[gnu::flatten]] inline void swiglu_gradient(const RowPairProblem& p, int64_t begin, int64_t end) {
  pair_gradient(p, begin, end, [](Vec x, Vec other) {
    const Vec s = sigmoid(x);
    return Vecs<2>{{other * s * (1.F + x * (1.F - s)), x * s}};
  });
}

[[gnu::flatten]] inline void gate_gradient(const RowPairProblem& p, int64_t begin, int64_t end) {
  pair_gradient(p, begin, end, [](Vec x, Vec logit) {
    const Vec s = sigmoid(logit);
    return Vecs<2>{{s, x * s * (1.F - s)}};
  });
}

// Calls step(p, batch, sample, first row, rows, the run's row of p.out).
template <typename Step>
[[gnu::always_inline]] inline void each_run(const RunProblem& problem, int64_t begin, int64_t end,
                                            Step step) {
  const RunProblem p = problem;
  each_row(p.shape, begin, end, [&](int64_t batch, int64_t sample, int64_t run) {
    const int64_t index = batch * p.shape.size2 + run;
    step(p, batch, sample, p.first[index], p.count[index], Row(p.out, batch, sample, run));
  });
}

[[gnu::flatten]] inline void rectified_mean(const RunProblem& problem, int64_t begin, int64_t end) {
  each_run(problem, begin, end,
           [](const RunProblem& p, int64_t batch, int64_t sample, int64_t first, int64_t rows,
              const Row& out) {
             each_vector(p.shape.width, [&](int64_t at, int64_t count) {
               Vec sum{};
               for (int64_t row = first; row < first + rows; ++row) {
                 sum += larger(Row(p.x, batch, sample, row).load(at, count), Vec{});
               }
               out.store(at, count, sum / static_cast<float>(rows));
             });
           });
}

[[gnu::flatten]] inline void rectified_mean_gradient(const RunProblem& problem, int64_t begin,
                                                     int64_t end) {
  each_run(problem, begin, end,
           [](const RunProblem& p, int64_t batch, int64_t sample, int64_t first, int64_t rows,
              const Row& incoming) {
             const float share = 1.F / static_cast<float>(rows);
             for (int64_t row = first; row < first + rows; ++row) {
               const Row x(p.x, batch, sample, row);
               const Row gradient(p.x_gradient, batch, sample, row);
               each_vector(p.shape.width, [&](int64_t at, int64_t count) {
                 gradient.store(at, count,
                                x.load(at, count) > 0 ? incoming.load(at, count) * share : Vec{});
               });
             }
           });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
