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

/// Every product of factors in the parameters that vary between `lowest` and `highest`.
std::vector<Shape> all_shapes(const Setting& lowest, const Setting& highest);

/// Is a sum of these worth a try in any case? Those are f(p) + g(p), f(p) + g(n) and f(p) + f(p) * g(n), and
/// any sum of common factors.
bool is_usual_sum(const Shape& a, const Shape& b);

}  // namespace rankscope::scaling
