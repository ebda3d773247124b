#include "report/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace stemloop::report {

void Correlation::add(double x, double y) {
  count_ += 1;
  x_ += x;
  y_ += y;
  xx_ += x * x;
  yy_ += y * y;
  xy_ += x * y;
}

void Correlation::add(const Correlation& other) {
  count_ += other.count_;
  x_ += other.x_;
  y_ += other.y_;
  xx_ += other.xx_;
  yy_ += other.yy_;
  xy_ += other.xy_;
}

double Correlation::pearson() const {
  constexpr double kRounding = 1e-12;  // Of the sums of squares.
  const double x_spread = (count_ * xx_) - (x_ * x_);
  const double y_spread = (count_ * yy_) - (y_ * y_);
  if (x_spread <= kRounding * count_ * xx_ || y_spread <= kRounding * count_ * yy_) return 0;
  return ((count_ * xy_) - (x_ * y_)) / std::sqrt(x_spread * y_spread);
}

std::optional<Interval> interval_of_mean(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  const auto [mean, variance] =
      boost::math::statistics::mean_and_sample_variance(values.begin(), values.end());
  const double half =
      quantile(boost::math::students_t(count - 1), 0.975) * std::sqrt(variance / count);
  return Interval{mean - half, mean + half};
}

}  // namespace stemloop::report
