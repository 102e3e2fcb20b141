#include "features/diff/change.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace rankscope {
namespace {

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
    return student_quantile(0.975, a.count + b.count - 2) *
           std::sqrt((a.variance + b.variance) * (1 / a.count + 1 / b.count));
  const double variance = a.variance / a.count + b.variance / b.count;
  if (variance == 0) return 0;
  const auto weight = [&](const Moments& m) {
    return std::pow(m.variance / m.count / variance, 2) / (m.count - 1);
  };
  return student_quantile(0.975, 1 / (weight(a) + weight(b))) * std::sqrt(variance);
}

}  // namespace

Change measure_change(std::span<const double> before, std::span<const double> after) {
  const Moments a = moments_of(before);
  const Moments b = moments_of(after);
  return {a.mean, b.mean, a.count + b.count > 2 ? std::optional(noise_between(a, b)) : std::nullopt};
}

}  // namespace rankscope
