// How a quantity depends on up to three parameters: a constant and a few terms of the form p^i * log2(p)^j,
// and how far such a law can be trusted beyond its points. docs/architecture.md gives the method.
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

  double mean() const;
};

/// The one that is the fewest doublings away. There must be one.
const Point& nearest_point(std::span<const Point> points, const Setting& at);

struct Estimate {
  double value = 0;  ///< may be negative though no measurement was; the law does not hold there
  std::optional<double> low, high;  ///< of a 95% prediction interval; none if the points are too few to tell
};

struct Law {
  struct Factor {
    double power = 0;
    int log_power = 0;
    double knee = 0;  ///< if positive, the factor is p / (p + knee), which levels off

    double value(double parameter) const;
    auto operator<=>(const Factor&) const = default;
  };
  struct Term {
    double coefficient = 0;
    std::vector<Factor> factors;  ///< one for each parameter
  };

  double constant = 0;
  std::vector<Term> terms;
  /// Relative, and for each doubling: on the larger points, when fitted to the smaller ones.
  std::optional<double> error;

  double value(const Setting& at) const;
  std::string formula(std::span<const std::string> parameters) const;
};

/// One of the laws that the points allow.
struct Rival {
  Law law;
  double weight = 0;  ///< its probability
};

/// By how much real measurements leave even a law that fitted well, with each doubling of a parameter. With
/// these, 95% of the intervals hold on the series that docs/figures.md names for the design.
constexpr double drift_with_size = 0.05;
/// More processors bring other algorithms and other parts of the network into play.
constexpr double drift_with_processors = 0.2;

/// What is known of a quantity apart from its points.
struct Hints {
  double cost_of_power = 0;  ///< a term p^i starts e^(i * cost) times less likely
  double noise = 0;          ///< the relative variance of a point; no law is the better for fitting closer
};

/// A law, with what is needed to say how far to trust it elsewhere.
struct Fit {
  Law law;
  std::optional<Law> earlier;  ///< if the law changes at a point: the one below `points`
  std::vector<Point> points;   ///< those that `law` was fitted to
  std::vector<Rival> rivals;
  std::vector<double> drifts;  ///< for each parameter
  Hints hints;
  double smallest_size = 0;    ///< errors are relative to a value, or to this if it is larger
  double repeat_variance = 0;  ///< of one run, relative
  double scatter = 0;          ///< the relative variance of the points about a smooth curve
  bool is_signed = false;      ///< some measurement was negative

  /// Differences on this scale are relative errors, except near 0.
  double scaled(double value) const;

  double value(const Setting& at) const;
  Estimate estimate(const Setting& at) const;
  std::string formula(std::span<const std::string> parameters) const;
};

/// The sorted values that a parameter takes, each once.
std::vector<double> values_of(std::span<const Point> points, size_t parameter);

/// Chooses the law by how it extrapolates. There is at least one point, and they are sorted by their
/// settings, which differ. There is a drift for each parameter.
Fit fit_law(std::span<const Point> points, const std::vector<double>& drifts, Hints hints = {});

}  // namespace rankscope::scaling
