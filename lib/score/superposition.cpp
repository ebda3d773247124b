// Horn's quaternion method (1987), with the largest eigenvalue found by Newton's method on the
// characteristic polynomial (Theobald 2005).
#include "score/superposition.hpp"

#include <algorithm>
#include <cmath>

namespace stemloop::score {
namespace {

using Matrix3 = std::array<double, 9>;
using Quaternion = std::array<double, 4>;

double squared_norm(const Matrix3& m) {
  return (m[0] * m[0] + m[1] * m[1] + m[2] * m[2]) + (m[3] * m[3] + m[4] * m[4] + m[5] * m[5]) +
         (m[6] * m[6] + m[7] * m[7] + m[8] * m[8]);
}

Matrix3 cofactors(const Matrix3& m) {
  return {m[4] * m[8] - m[5] * m[7], m[5] * m[6] - m[3] * m[8], m[3] * m[7] - m[4] * m[6],
          m[2] * m[7] - m[1] * m[8], m[0] * m[8] - m[2] * m[6], m[1] * m[6] - m[0] * m[7],
          m[1] * m[5] - m[2] * m[4], m[2] * m[3] - m[0] * m[5], m[0] * m[4] - m[1] * m[3]};
}

// Of Horn's 4 x 4 matrix: the sum of the covariance's signed singular values.
double largest_eigenvalue(const Matrix3& covariance) {
  const Matrix3 minors = cofactors(covariance);
  const double norm = squared_norm(covariance);
  const double minor_norm = squared_norm(minors);
  const double determinant =
      covariance[0] * minors[0] + covariance[1] * minors[1] + covariance[2] * minors[2];
  // An upper bound, from which Newton's steps fall steadily onto the largest root.
  double value = std::sqrt(norm + 2 * std::sqrt(3 * minor_norm));
  for (int step = 0; step < 60; ++step) {
    const double excess = value * value - norm;
    const double residual = excess * excess - 8 * determinant * value - 4 * minor_norm;
    const double slope = 4 * value * excess - 8 * determinant;
    if (residual <= 0 || slope <= 0) break;
    const double change = residual / slope;
    value -= change;
    if (change < 1e-10 * value) break;
  }
  return value;
}

// Not normalised. Every column of the adjugate of (Horn's matrix - eigenvalue) is a multiple of
// it; the one with the largest diagonal entry is the most accurate.
Quaternion best_quaternion(const Matrix3& m) {
  const double value = largest_eigenvalue(m);
  // The symmetric matrix [a b c d; b e f g; c f h i; d g i j].
  const double a = m[0] + m[4] + m[8] - value;
  const double b = m[5] - m[7];
  const double c = m[6] - m[2];
  const double d = m[1] - m[3];
  const double e = m[0] - m[4] - m[8] - value;
  const double f = m[1] + m[3];
  const double g = m[6] + m[2];
  const double h = m[4] - m[0] - m[8] - value;
  const double i = m[5] + m[7];
  const double j = m[8] - m[0] - m[4] - value;
  // 2 x 2 minors of its top and bottom two rows.
  const std::array top{a * e - b * b, a * f - b * c, a * g - b * d,
                       b * f - e * c, b * g - e * d, c * g - f * d};
  const std::array bottom{c * i - d * h, c * j - d * i, f * i - g * h, f * j - g * i,
                          h * j - i * i};
  const double ww = e * bottom[4] - f * bottom[3] + g * bottom[2];
  const double wx = c * bottom[3] - b * bottom[4] - d * bottom[2];
  const double wy = g * top[5] - i * top[4] + j * top[3];
  const double wz = h * top[4] - f * top[5] - i * top[3];
  const double xx = a * bottom[4] - c * bottom[1] + d * bottom[0];
  const double xy = i * top[2] - d * top[5] - j * top[1];
  const double xz = c * top[5] - h * top[2] + i * top[1];
  const double yy = d * top[4] - g * top[2] + j * top[0];
  const double yz = f * top[2] - c * top[4] - i * top[0];
  const double zz = c * top[3] - f * top[1] + h * top[0];

  const double largest = std::max({std::abs(ww), std::abs(xx), std::abs(yy), std::abs(zz)});
  if (largest == 0) return {1, 0, 0, 0};
  if (largest == std::abs(ww)) return {ww, wx, wy, wz};
  if (largest == std::abs(xx)) return {wx, xx, xy, xz};
  if (largest == std::abs(yy)) return {wy, xy, yy, yz};
  return {wz, xz, yz, zz};
}

Matrix3 best_rotation(Matrix3 covariance) {
  // Points in a line leave a free spin, and a double root. A slight, uneven nudge picks one spin.
  const double norm = squared_norm(covariance);
  if (squared_norm(cofactors(covariance)) < 1e-12 * norm * norm) {
    constexpr Matrix3 kNudge{0.9, 0.2, -0.4, -0.3, 0.7, 0.1, 0.5, -0.6, 0.8};
    for (size_t k = 0; k < 9; ++k) covariance[k] += 1e-5 * std::sqrt(norm) * kNudge[k];
  }
  const auto [w, x, y, z] = best_quaternion(covariance);
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {1 - s * (y * y + z * z), s * (x * y - w * z),     s * (x * z + w * y),
          s * (x * y + w * z),     1 - s * (x * x + z * z), s * (y * z - w * x),
          s * (x * z - w * y),     s * (y * z + w * x),     1 - s * (x * x + y * y)};
}

}  // namespace

Moments::Moments(const Point& mobile, const Point& target) {
  const std::array<double, 4> left{mobile[0], mobile[1], mobile[2], 1};
  const std::array<double, 4> right{target[0], target[1], target[2], 1};
  for (size_t i = 0; i < sums_.size(); ++i) sums_[i] = left[i / 4] * right[i % 4];
}

RigidMotion Moments::fit() const {
  if (sums_[15] < 1) return {};
  const double share = 1 / sums_[15];
  const std::array centre{sums_[3] * share, sums_[7] * share, sums_[11] * share};
  const auto product = [&](size_t row, size_t column) {
    return sums_[4 * row + column] - centre[row] * sums_[12 + column];
  };
  const Matrix3 r = best_rotation({product(0, 0), product(0, 1), product(0, 2),  //
                                   product(1, 0), product(1, 1), product(1, 2),  //
                                   product(2, 0), product(2, 1), product(2, 2)});
  const auto shift = [&](size_t row) {
    return sums_[12 + row] * share -
           (r[3 * row] * centre[0] + r[3 * row + 1] * centre[1] + r[3 * row + 2] * centre[2]);
  };
  return {r, {shift(0), shift(1), shift(2)}};
}

double rmsd(std::span<const Point> mobile, std::span<const Point> target) {
  Moments moments;
  for (size_t i = 0; i < mobile.size(); ++i) moments.add({mobile[i], target[i]});
  const RigidMotion motion = moments.fit();
  double sum = 0;
  for (size_t i = 0; i < mobile.size(); ++i) {
    for (size_t row = 0; row < 3; ++row) {
      double error = motion.translation[row] - target[i][row];
      for (size_t k = 0; k < 3; ++k) error += motion.rotation[3 * row + k] * mobile[i][k];
      sum += error * error;
    }
  }
  return std::sqrt(sum / static_cast<double>(mobile.size()));
}

}  // namespace stemloop::score
