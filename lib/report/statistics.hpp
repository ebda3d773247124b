#pragma once

#include <optional>
#include <span>

namespace stemloop::report {

class Mean {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  [[nodiscard]] double value() const { return count_ > 0 ? sum_ / count_ : 0; }

 private:
  double sum_ = 0, count_ = 0;
};

// Plain sums, so that those of separate processes can be added.
class Correlation {
 public:
  void add(double x, double y);
  void add(const Correlation& other);
  [[nodiscard]] double pearson() const;  // 0 if either side is constant.

 private:
  double count_ = 0, x_ = 0, y_ = 0, xx_ = 0, yy_ = 0, xy_ = 0;
};

struct Interval {
  double low = 0, high = 0;
};

// Student's 95% interval for the mean of independent values; none for fewer than two.
std::optional<Interval> interval_of_mean(std::span<const double> values);

}  // namespace stemloop::report
