// The terms that a law may have, and how likely each is before any point is seen.
#pragma once

#include "features/scaling/laws/law.hpp"

namespace rankscope::scaling {

struct Shape {
  std::vector<Law::Factor> factors;  ///< one for each parameter
  double cost = 0;                   ///< minus the logarithm of its prior probability
  double oddness = 0;                ///< 0 for p, 1/p and log2(p), and more for rarer factors
  int parameters = 0;                ///< that it depends on
};

struct PricedFactor {
  Law::Factor factor;
  double oddness = 0;
};

/// For a parameter whose largest value is `highest`.
std::vector<PricedFactor> all_factors(double highest);

/// Every product of at most one factor from each parameter's list.
std::vector<Shape> shapes_of(const std::vector<std::vector<PricedFactor>>& factors);

/// Is a sum of these worth a try in any case? Those are any sum of common factors, and with several
/// parameters f(p) + g(p), f(p) + g(n) and f(p) + f(p) * g(n).
bool is_usual_sum(const Shape& a, const Shape& b);

}  // namespace rankscope::scaling
