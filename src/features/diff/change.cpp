#include "features/diff/change.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace rankscope {
namespace {

/// The 97.5% quantile of Student's t, to within 1%. Its logarithm is nearly linear in 1 / `freedom`.
double t_quantile(double freedom) {
  struct Point {
    double freedom, quantile;
  };
  constexpr std::array<Point, 10> table = {{{1, 12.706},
                                            {1.5, 6.017},
                                            {2, 4.303},
                                            {3, 3.182},
                                            {4, 2.776},
                                            {5, 2.571},
                                            {7, 2.365},
                                            {10, 2.228},
                                            {20, 2.086},
                                            {INFINITY, 1.960}}};
  const Point* high = std::find_if(table.begin() + 1, table.end() - 1,
                                   [&](const Point& point) { return point.freedom >= freedom; });
  const Point* low = high - 1;
  const double part = (1 / low->freedom - 1 / freedom) / (1 / low->freedom - 1 / high->freedom);
  return low->quantile * std::pow(high->quantile / low->quantile, part);
}

struct Moments {
  double count = 0, mean = 0, variance = 0;
};

Moments moments_of(std::span<const double> values) {
  Moments moments;
  double squares = 0;
  for (const double value : values) {
    const double step = value - moments.mean;
    moments.mean += step / ++moments.count;
    squares += step * (value - moments.mean);
  }
  moments.variance = squares / std::max(1.0, moments.count - 1);
  return moments;
}

double noise_between(const Moments& a, const Moments& b) {
  if (a.count == 1 || b.count == 1)
    return t_quantile(a.count + b.count - 2) *
           std::sqrt((a.variance + b.variance) * (1 / a.count + 1 / b.count));
  const double variance = a.variance / a.count + b.variance / b.count;
  if (variance == 0) return 0;
  const auto weight = [&](const Moments& m) {
    return std::pow(m.variance / m.count / variance, 2) / (m.count - 1);
  };
  return t_quantile(1 / (weight(a) + weight(b))) * std::sqrt(variance);
}

}  // namespace

Change measure_change(std::span<const double> before, std::span<const double> after) {
  const Moments a = moments_of(before);
  const Moments b = moments_of(after);
  return {a.mean, b.mean, a.count + b.count > 2 ? std::optional(noise_between(a, b)) : std::nullopt};
}

}  // namespace rankscope
