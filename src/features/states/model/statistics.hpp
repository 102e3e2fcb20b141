// The few distributions and estimators that a model needs. It keeps Boost to one source file.
#pragma once

#include <span>

namespace rankscope::model {

/// Student's t that 2.5% exceed.
double t_for_95(double freedom);
double t_tail(double t, double freedom);
double f_tail(double f, double between_freedom, double within_freedom);
/// Of the gamma distribution with mean 1.
double unit_gamma_cdf(double shape, double value);

/// A sum of parts over a sum of wholes, from batches in order of time.
struct Ratio {
  double value = 0;
  double variance = 0;
  double freedom = 0;      ///< the batches with a whole, less one
  double correlation = 0;  ///< of each batch's residual with the next one's
};
Ratio estimate_ratio(std::span<const double> parts, std::span<const double> wholes);

}  // namespace rankscope::model
