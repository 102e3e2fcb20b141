// Quantiles of samples, and the distributions that tests and intervals need.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace rankscope {

/// The value that lies that share of the way through `values` in that order; between two, the earlier. So
/// with `std::greater`, the median of an even number is the upper one. There must be at least one. Linear
/// time.
template <class Value, class Order = std::less<>>
Value quantile(std::vector<Value> values, double share, Order order = {}) {
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end(), order);
  return *at;
}

// Outside its domain, a distribution gives NaN.

double student_cdf(double t, double freedom);
double student_quantile(double share, double freedom);
/// The share of Fisher's F that exceeds `f`.
double f_tail(double f, double between_freedom, double within_freedom);
/// Of the gamma distribution with mean 1.
double unit_gamma_cdf(double shape, double value);

}  // namespace rankscope
