#include "features/states/model/ratio.hpp"

#include <numeric>

namespace rankscope::model {

Ratio estimate_ratio(std::span<const double> parts, std::span<const double> wholes) {
  const double whole = std::reduce(wholes.begin(), wholes.end());
  if (whole <= 0) return {};
  Ratio ratio{.value = std::reduce(parts.begin(), parts.end()) / whole, .freedom = -1};
  double squares = 0, products = 0, last = 0;
  for (size_t batch = 0; batch < parts.size(); ++batch) {
    if (wholes[batch] <= 0) continue;
    const double residual = parts[batch] - ratio.value * wholes[batch];
    squares += residual * residual;
    products += residual * last;
    last = residual;
    ++ratio.freedom;
  }
  if (ratio.freedom > 0) ratio.variance = squares / (whole * whole) * (ratio.freedom + 1) / ratio.freedom;
  if (squares > 0) ratio.correlation = products / squares;
  return ratio;
}

}  // namespace rankscope::model
