// Smooth lDDT and its gradient in one pass, without a matrix of distances.
#pragma once

#include "kernels/lddt_term.hpp"
#include "kernels/simd/vector.hpp"

namespace stemloop::kernels::STEMLOOP_ISA {

struct Offsets {
  // From a vector of atoms to atom i, in coordinates stored as [3, atoms].
  Offsets(const float* points, int64_t atoms, int64_t i, int64_t at, int64_t count)
      : x(points[i] - Row(points).load(at, count)),
        y(points[atoms + i] - Row(points + atoms).load(at, count)),
        z(points[2 * atoms + i] - Row(points + 2 * atoms).load(at, count)),
        length(sqrt(x * x + y * y + z * z)) {}
  Vec x, y, z, length;
};

inline void lddt_row(const float* x, const float* truth, const float* radius, int64_t atoms,
                     int64_t i, float* out) {
  const Vec one = splat(1);
  const Vec zero{};
  Vecs<5> sums{};
  each_vector(radius[i] > 0 ? atoms : 0, [&](int64_t at, int64_t count) {
    const Offsets predicted(x, atoms, i, at, count);
    const Vec expected = Offsets(truth, atoms, i, at, count).length;
    const Vec other_radius = Row(radius).load(at, count);
    const Vec usable =
        ((other_radius > 0) & (kLaneNumbers != static_cast<int32_t>(i - at))) ? one : zero;
    const Vec in_row = expected < radius[i] ? usable : zero;
    const Vec in_column = expected < other_radius ? usable : zero;
    const Vec error = predicted.length - expected;
    const Vec size = larger(error, -error);
    Vec score;
    Vec slope;
    lddt_term(exp(size > kLargestLddtError ? splat(kLargestLddtError) : size), score, slope);
    const Vec pull =
        (in_row + in_column) * slope * error / larger(size * predicted.length, splat(1e-20F));
    sums.at[0] += in_row * score;
    sums.at[1] += in_row;
    sums.at[2] += pull * predicted.x;
    sums.at[3] += pull * predicted.y;
    sums.at[4] += pull * predicted.z;
  });
  for (const Vec& sum : sums.at) *out++ = total(sum)[0];
}

[[gnu::flatten]] inline void smooth_lddt(const LddtProblem& p, int64_t begin, int64_t end) {
  each_row(
      {p.batch, p.samples, p.atoms}, begin, end, [&](int64_t batch, int64_t sample, int64_t i) {
        const int64_t structure = batch * p.samples + sample;
        lddt_row(p.x + structure * 3 * p.atoms, p.truth + batch * 3 * p.atoms,
                 p.radius + batch * p.atoms, p.atoms, i, p.out + (structure * p.atoms + i) * 5);
      });
}

}  // namespace stemloop::kernels::STEMLOOP_ISA
