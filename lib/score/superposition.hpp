// Least-squares superposition of paired points.
#pragma once

#include <array>
#include <span>

#include "mol/structure_file.hpp"

namespace stemloop::score {

using mol::Point;
using mol::RigidMotion;

// The sums that determine a fit. Pairs can be added and taken away, so that a set that differs
// little from the last one costs little.
class Moments {
 public:
  Moments() = default;
  Moments(const Point& mobile, const Point& target);

  void add(const Moments& other, double weight = 1) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += weight * other.sums_[i];
  }

  // The proper rotation and translation that take the mobile points closest to their targets.
  // Where that is not unique (fewer than three points, or all in a line), one of the best.
  [[nodiscard]] RigidMotion fit() const;

 private:
  std::array<double, 16> sums_{};  // [4, 4]: the outer products of (mobile, 1) and (target, 1).
};

// After the best superposition, in angstroms. The spans have the same, positive length.
double rmsd(std::span<const Point> mobile, std::span<const Point> target);

}  // namespace stemloop::score
