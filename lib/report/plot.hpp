// Plots as self-contained SVG.
#pragma once

#include <string>
#include <vector>

namespace stemloop::report {

struct Point {
  double x = 0, y = 0;
};

struct Curve {
  std::string title;
  std::vector<Point> points{};  // By rising x. Those that are not finite are left out.
};

// A grid with a panel for each curve that has a point. They share the x range and each has its own
// y range. A curve with more points than a panel can show is drawn through means of neighbours.
std::string plot_curves(const std::vector<Curve>& curves, const std::string& x_label);

}  // namespace stemloop::report
