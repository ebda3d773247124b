#pragma once

#include <string>
#include <vector>

namespace stemloop::report {

struct Tick {
  double value = 0;
  std::string label;
};

// A linear scale whose ends and ticks are round numbers.
class Axis {
 public:
  Axis(double lowest, double highest);  // Finite, and perhaps equal.

  [[nodiscard]] double share(double value) const;  // From 0 at the first tick to 1 at the last.
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  std::vector<Tick> ticks_;
};

}  // namespace stemloop::report
