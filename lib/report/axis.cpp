#include "report/axis.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/error.hpp"

namespace stemloop::report {

Axis::Axis(double lowest, double highest) {
  constexpr double kIntervals = 4;
  constexpr double kSlack = 1e-9;  // So that rounding adds no interval.
  // Labels have six digits, so a narrower range is drawn as a constant.
  const double size = std::max(std::abs(lowest), std::abs(highest));
  if (highest - lowest <= 1e-4 * size) {
    const double margin = size > 0 ? size / 10 : 1;
    lowest -= margin;
    highest += margin;
  }
  const double rough = (highest - lowest) / kIntervals;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double interval = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= rough * (1 - kSlack)) interval = factor * power;
  }
  const auto first = static_cast<int64_t>(std::floor((lowest / interval) + kSlack));
  const auto last = static_cast<int64_t>(std::ceil((highest / interval) - kSlack));
  for (int64_t i = first; i <= last; ++i) {
    const double value = static_cast<double>(i) * interval;
    ticks_.push_back({value, cat(value)});
  }
}

double Axis::share(double value) const {
  return (value - ticks_.front().value) / (ticks_.back().value - ticks_.front().value);
}

}  // namespace stemloop::report
