#include "features/scaling/laws/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::scaling {
namespace {

/// The rounder a power is, the more algorithms have it.
std::vector<PricedFactor> priced_factors() {
  const std::vector<std::vector<double>> powers_by_cost = {
      {-1, 0, 1},
      {-0.5, 0.5, 2},
      {-2, -2.0 / 3, -1.0 / 3, 1.0 / 3, 2.0 / 3, 1.5, 3},
      {-1.5, -0.75, -0.25, 0.25, 0.75, 1.25, 4.0 / 3, 2.5}};
  std::vector<PricedFactor> factors;
  for (size_t rank = 0; rank < powers_by_cost.size(); ++rank)
    for (const double power : powers_by_cost[rank]) {
      const auto cost = static_cast<double>(rank);
      if (power != 0) factors.push_back({{power, 0}, cost});
      factors.push_back({{power, 1}, power == 0 ? 0 : cost + 1.5});
      if (power >= 0 && rank < 2) factors.push_back({{power, 2}, power == 0 ? 2 : cost + 3});
    }
  return factors;
}

}  // namespace

std::vector<PricedFactor> all_factors(double highest) {
  std::vector<PricedFactor> factors = priced_factors();
  for (const double share : {0.25, 0.5, 1.0}) factors.push_back({{.knee = share * highest}, 2});
  return factors;
}

std::vector<Shape> shapes_of(const std::vector<std::vector<PricedFactor>>& factors) {
  double total = 0;
  for (const PricedFactor& one : priced_factors()) total += std::exp(-one.oddness);
  std::vector<Shape> shapes{{std::vector<Law::Factor>(factors.size())}};
  for (size_t parameter = 0; parameter < factors.size(); ++parameter) {
    const size_t before = shapes.size();
    for (size_t index = 0; index < before; ++index)
      for (const auto& [factor, oddness] : factors[parameter]) {
        Shape shape = shapes[index];
        shape.factors[parameter] = factor;
        shape.oddness += oddness;
        shape.cost += oddness + std::log(total);
        ++shape.parameters;
        shapes.push_back(std::move(shape));
      }
  }
  shapes.erase(shapes.begin());
  return shapes;
}

bool is_usual_sum(const Shape& a, const Shape& b) {
  if (a.oddness + b.oddness + a.parameters + b.parameters <= 6) return true;
  if (a.factors.size() == 1) return false;
  if (a.parameters > 1) return b.parameters == 1 && is_usual_sum(b, a);
  if (b.parameters == 1) return true;
  const auto own = std::ranges::find_if(a.factors, [](const auto& one) { return one != Law::Factor{}; });
  return *own == b.factors[own - a.factors.begin()];
}

}  // namespace rankscope::scaling
