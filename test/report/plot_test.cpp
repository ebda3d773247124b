#include "report/plot.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "report/axis.hpp"
#include "support/errors.hpp"

namespace stemloop::report {
namespace {

using test::contains;

std::string labels(double lowest, double highest) {
  const Axis axis(lowest, highest);
  std::string text;
  for (const Tick& tick : axis.ticks()) text += tick.label + " ";
  return text;
}

TEST(Axis, EndsAtRoundNumbersAroundTheData) {
  EXPECT_EQ(labels(0, 40), "0 10 20 30 40 ");
  EXPECT_EQ(labels(0.31, 0.97), "0.2 0.4 0.6 0.8 1 ");
  EXPECT_EQ(labels(-2.8, 0.3), "-3 -2 -1 0 1 ");
  EXPECT_EQ(labels(0.1, 0.3), "0.1 0.15 0.2 0.25 0.3 ");
  EXPECT_EQ(labels(0, 0), "-1 -0.5 0 0.5 1 ");
  EXPECT_EQ(labels(100, 100 + 1e-9), "90 95 100 105 110 ");
}

TEST(Plot, PlacesFinitePointsOnASharedXRange) {
  const std::string svg = plot_curves({{"falls", {{0, 4}, {10, NAN}, {20, 1}, {40, 0}}},
                                       {"short", {{10, 0}, {20, 8}, {30, INFINITY}}},
                                       {"nothing", {{10, NAN}}}},
                                      "step");
  // A frame is 240 by 140 pixels, with y downwards.
  EXPECT_TRUE(contains(svg, "points='0.0,0.0 120.0,105.0 240.0,140.0 '"));
  EXPECT_TRUE(contains(svg, "points='60.0,140.0 120.0,0.0 '"));
  EXPECT_FALSE(contains(svg, "nothing"));
  EXPECT_TRUE(plot_curves({}, "step").ends_with("</svg>\n"));
}

TEST(Plot, TextStaysText) {
  const std::string svg = plot_curves({{"<b>&\x01", {{1, 1}}}}, "a<b");
  EXPECT_TRUE(contains(svg, ">&#60;b&#62;&#38; </text>"));
  EXPECT_TRUE(contains(svg, ">a&#60;b</text>"));
}

TEST(Plot, ALongCurveIsAveraged) {
  Curve curve{"zigzag"};
  for (int i = 0; i < 96000; ++i) curve.points.push_back({1.0 * i, i % 2 == 0 ? 90.0 : 110.0});
  const std::string svg = plot_curves({curve}, "step");
  EXPECT_LT(svg.size(), 10000);
  EXPECT_TRUE(contains(svg, "points='0.2,70.0 0.7,70.0 "));
}

}  // namespace
}  // namespace stemloop::report
