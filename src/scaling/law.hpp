// How a quantity depends on one or two parameters: a constant and a few terms of the form p^i * log2(p)^j.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rankscope::scaling {

/// The values of the parameters, which are positive.
using Setting = std::vector<double>;

struct Point {
  Setting at;
  std::vector<double> values;  ///< repeated measurements
};

struct Estimate {
  double value = 0;
  std::optional<double> low, high;  ///< of a 95% prediction interval; none if the points are too few to tell
};

struct Law {
  struct Factor {
    double power = 0;
    int log_power = 0;
  };
  struct Term {
    double coefficient = 0;
    std::vector<Factor> factors;  ///< one for each parameter
  };

  double constant = 0;
  std::vector<Term> terms;
  std::optional<double> error;  ///< relative, on points that were left out of the fit

  double value(const Setting& at) const;
  std::string formula(std::span<const std::string> parameters) const;
};

/// A law, with what is needed to say how far to trust it elsewhere.
struct Fit {
  Law law;

  /// Never below 0 if no measurement was.
  Estimate estimate(const Setting& at) const;
};

/// Chooses the terms by cross-validation. There is at least one point, and no two have the same setting.
Fit fit_law(std::span<const Point> points);

}  // namespace rankscope::scaling
