#include "report/plot.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "io/table.hpp"
#include "report/axis.hpp"

namespace stemloop::report {
namespace {

// Pixels. A panel is its frame and the margins around it.
constexpr int kFrameWidth = 240, kFrameHeight = 140;
constexpr int kLeft = 68, kRight = 26, kTop = 34, kBottom = 40;
constexpr int kPanelWidth = kLeft + kFrameWidth + kRight;
constexpr int kPanelHeight = kTop + kFrameHeight + kBottom;
constexpr size_t kColumns = 3, kMostPoints = 2 * kFrameWidth, kMostDots = 30;
constexpr const char* kInk = "#1f5fa8";

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      result += cat("&#", static_cast<int>(c), ';');
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;  // XML has no way to write these.
    }
  }
  return result;
}

std::string pixels(double value) { return io::fixed(value, 1); }

std::string text_at(double x, double y, const char* style, const std::string& text) {
  return cat("<text x='", pixels(x), "' y='", pixels(y), "' ", style, ">", escaped(text),
             "</text>\n");
}

std::string grid_line(double x1, double y1, double x2, double y2) {
  return cat("<line x1='", pixels(x1), "' y1='", pixels(y1), "' x2='", pixels(x2), "' y2='",
             pixels(y2), "' stroke='#ddd'/>\n");
}

std::vector<Point> drawable(std::vector<Point> points) {
  std::erase_if(points, [](Point p) { return !std::isfinite(p.x) || !std::isfinite(p.y); });
  const size_t count = std::min(points.size(), kMostPoints);
  std::vector<Point> means(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * points.size() / count;
    const size_t end = (i + 1) * points.size() / count;
    for (size_t k = first; k < end; ++k) {
      means[i].x += points[k].x / static_cast<double>(end - first);
      means[i].y += points[k].y / static_cast<double>(end - first);
    }
  }
  return means;
}

// With the origin at the frame's top left corner.
std::string panel(const Curve& curve, const Axis& across, const std::string& x_label) {
  const auto [lowest, highest] = std::ranges::minmax(curve.points, {}, &Point::y);
  const Axis up(lowest.y, highest.y);
  const auto x = [&](double value) { return kFrameWidth * across.share(value); };
  const auto y = [&](double value) { return kFrameHeight * (1 - up.share(value)); };

  constexpr const char* kCentred = "text-anchor='middle'";
  std::string svg = text_at(0, -12, "font-size='13' font-weight='bold'", curve.title);
  svg += text_at(kFrameWidth / 2.0, kFrameHeight + 31, kCentred, x_label);
  for (const auto& [value, label] : across.ticks()) {
    svg += grid_line(x(value), 0, x(value), kFrameHeight);
    svg += text_at(x(value), kFrameHeight + 16, kCentred, label);
  }
  for (const auto& [value, label] : up.ticks()) {
    svg += grid_line(0, y(value), kFrameWidth, y(value));
    svg += text_at(-6, y(value) + 4, "text-anchor='end'", label);
  }
  std::string line;
  for (const Point& point : curve.points) {
    line += cat(pixels(x(point.x)), ",", pixels(y(point.y)), " ");
    if (curve.points.size() > kMostDots) continue;
    svg += cat("<circle cx='", pixels(x(point.x)), "' cy='", pixels(y(point.y)), "' r='2.5' fill='",
               kInk, "'/>\n");
  }
  return cat(svg, "<polyline points='", line, "' fill='none' stroke='", kInk,
             "' stroke-width='1.5' stroke-linejoin='round'/>\n");
}

}  // namespace

std::string plot_curves(const std::vector<Curve>& curves, const std::string& x_label) {
  std::vector<Curve> drawn;
  std::vector<double> ends;
  for (const Curve& curve : curves) {
    std::vector<Point> points = drawable(curve.points);
    if (points.empty()) continue;
    ends.insert(ends.end(), {points.front().x, points.back().x});
    drawn.push_back({curve.title, std::move(points)});
  }
  const size_t columns = std::clamp<size_t>(drawn.size(), 1, kColumns);
  const size_t width = columns * kPanelWidth;
  const size_t height = std::max<size_t>((drawn.size() + columns - 1) / columns, 1) * kPanelHeight;
  std::string svg = cat("<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='",
                        height, "' viewBox='0 0 ", width, " ", height,
                        "' font-family='sans-serif' font-size='11' fill='#333'>\n",
                        "<rect width='100%' height='100%' fill='white'/>\n");
  for (size_t i = 0; i < drawn.size(); ++i) {
    const Axis across(std::ranges::min(ends), std::ranges::max(ends));
    svg += cat("<g transform='translate(", (i % columns * kPanelWidth) + kLeft, ",",
               (i / columns * kPanelHeight) + kTop, ")'>\n", panel(drawn[i], across, x_label),
               "</g>\n");
  }
  return svg + "</svg>\n";
}

}  // namespace stemloop::report
