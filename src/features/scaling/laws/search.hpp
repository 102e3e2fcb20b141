// Fits every candidate law, and weighs it by its simplicity and by how well it predicts the larger points
// from the smaller.
#pragma once

#include "features/scaling/laws/shapes.hpp"

namespace rankscope::scaling {

/// Counts as one more error, so that a law that meets three points by luck is not taken to be sure.
constexpr double assumed_variance = 0.02 * 0.02;

struct Judged {
  Law law;
  double misfit = 0;  ///< a mean square, of errors in extrapolating and of residuals
  double score = 0;   ///< minus the logarithm of its weight
};

/// The laws for `fit.points` that stay positive above them, best first, down to a weight that no longer
/// matters. Empty only if the values are too large or too small to square.
std::vector<Judged> judge_laws(const Fit& fit, const std::vector<Shape>& shapes);

}  // namespace rankscope::scaling
