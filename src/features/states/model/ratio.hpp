// Estimates a ratio, and its variance, by the method of batches.
#pragma once

#include <span>

namespace rankscope::model {

/// A sum of parts over a sum of wholes, from batches in order of time.
struct Ratio {
  double value = 0;
  double variance = 0;
  double freedom = 0;      ///< the batches with a whole, less one
  double correlation = 0;  ///< of each batch's residual with the next one's
};
Ratio estimate_ratio(std::span<const double> parts, std::span<const double> wholes);

}  // namespace rankscope::model
