#include "report/statistics.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace stemloop::report {
namespace {

TEST(Correlation, MatchesAnscombesFirstSetInTwoParts) {
  const std::vector<double> x{10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5};
  const std::vector y{8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68};
  Correlation first;
  Correlation second;
  Correlation constant;
  for (size_t i = 0; i < x.size(); ++i) {
    (i < 4 ? first : second).add(x[i], y[i]);
    constant.add(0.7, y[i]);
  }
  first.add(second);
  EXPECT_NEAR(first.pearson(), 0.81642, 1e-5);
  EXPECT_EQ(constant.pearson(), 0);
}

TEST(IntervalOfMean, MatchesStudentsSleepData) {
  const std::vector gains{1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4};
  const Interval interval = interval_of_mean(gains).value_or(Interval());
  EXPECT_NEAR(interval.low, 0.7001142, 1e-6);
  EXPECT_NEAR(interval.high, 2.4598858, 1e-6);
  EXPECT_FALSE(interval_of_mean(std::vector{1.0}));
}

}  // namespace
}  // namespace stemloop::report
