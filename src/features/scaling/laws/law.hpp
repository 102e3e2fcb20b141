// How a quantity depends on one or two parameters: a constant and a few terms of the form p^i * log2(p)^j.
#pragma once

#include <array>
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

  double mean() const;
};

struct Estimate {
  double value = 0;
  std::optional<double> low, high;  ///< of a 95% prediction interval; none if the points are too few to tell
};

struct Law {
  struct Factor {
    double power = 0;
    int log_power = 0;

    double value(double parameter) const;
    bool operator==(const Factor&) const = default;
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

/// One of the laws that the points allow.
struct Rival {
  Law law;
  double weight = 0;    ///< its probability
  double variance = 0;  ///< of a point about the law, relative to the point's size
  double freedom = 0;   ///< the degrees of freedom of `variance`
  /// Of the constant and the terms' coefficients, in units of `variance`.
  std::array<std::array<double, 3>, 3> covariance{};
};

/// A law, with what is needed to say how far to trust it elsewhere.
struct Fit {
  Law law;
  std::vector<Rival> rivals;   ///< none if the points are too few for an interval
  Setting lowest, highest;     ///< of the points
  double smallest_size = 0;    ///< errors are relative to a value, or to this if it is larger
  double repeat_variance = 0;  ///< what one run varies more than a point's mean does, relative
  bool is_signed = false;      ///< some measurement was negative

  /// The factor by which `at` lies outside the points, in the parameter where that is largest; 1 within.
  double reach(const Setting& at) const;

  /// Never below 0 if no measurement was.
  double value(const Setting& at) const;
  /// That value with its interval, which takes some milliseconds.
  Estimate estimate(const Setting& at) const;
};

/// Chooses the terms by cross-validation. There is at least one point, no two have the same setting, and at
/// most two parameters vary.
Fit fit_law(std::span<const Point> points);

}  // namespace rankscope::scaling
