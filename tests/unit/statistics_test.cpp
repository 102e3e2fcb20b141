#include "base/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace rankscope {
namespace {

TEST(Statistics, QuantileIsOneOfTheValues) {
  const std::vector values = {40, 10, 30, 20};
  EXPECT_EQ(quantile(values, 0), 10);
  EXPECT_EQ(quantile(values, 0.5), 20);
  EXPECT_EQ(quantile(values, 0.5, std::greater()), 30);
  EXPECT_EQ(quantile(values, 0.9), 30);
  EXPECT_EQ(quantile(values, 1), 40);
  EXPECT_EQ(quantile(std::vector{7}, 0.5), 7);
}

TEST(Statistics, DistributionsAgreeWithTheirClosedForms) {
  // With one degree of freedom, Student's t is Cauchy's distribution.
  EXPECT_NEAR(student_quantile(0.975, 1), std::tan(0.475 * std::numbers::pi), 1e-9);
  EXPECT_NEAR(student_cdf(-1, 2), 0.5 - 0.5 / std::sqrt(3), 1e-12);
  EXPECT_NEAR(f_tail(3, 2, 2), 1 / (1 + 3.0), 1e-12);
  EXPECT_NEAR(unit_gamma_cdf(1, 2), 1 - std::exp(-2), 1e-12);
  EXPECT_TRUE(std::isnan(student_quantile(0.975, 0)));
}

}  // namespace
}  // namespace rankscope
