// A law's values and text, and the prediction intervals of a fit.
#include "features/scaling/laws/law.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace rankscope::scaling {
namespace {

double shape_at(const Law::Term& term, const Setting& at) {
  double product = 1;
  for (size_t index = 0; index < term.factors.size(); ++index)
    product *= term.factors[index].value(at[index]);
  return product;
}

/// "", "^2" or "^(2/3)".
std::string exponent_text(double power) {
  if (power == 1) return "";
  for (const int denominator : {1, 2, 3, 4}) {
    const double numerator = std::round(power * denominator);
    if (std::abs(numerator - power * denominator) > 1e-9) continue;
    return denominator == 1 ? fmt::format("^{}", numerator) : fmt::format("^({}/{})", numerator, denominator);
  }
  return fmt::format("^{:.3g}", power);
}

std::string term_text(const Law::Term& term, std::span<const std::string> parameters) {
  std::string above = fmt::format("{:.4g}", std::abs(term.coefficient));
  std::string below;
  for (size_t index = 0; index < term.factors.size(); ++index) {
    const auto [power, log_power, knee] = term.factors[index];
    if (knee > 0) above += fmt::format(" * {0} / ({0} + {1:.4g})", parameters[index], knee);
    if (power > 0) above += " * " + parameters[index] + exponent_text(power);
    if (power < 0) below += " / " + parameters[index] + exponent_text(-power);
    if (log_power > 0) above += fmt::format(" * log2({}){}", parameters[index], exponent_text(log_power));
  }
  return above + below;
}

/// Beyond the points, in each parameter.
std::vector<double> doublings_to(std::span<const Point> points, const Setting& at) {
  std::vector<double> doublings;
  for (size_t parameter = 0; parameter < at.size(); ++parameter) {
    const std::vector<double> values = values_of(points, parameter);
    doublings.push_back(
        std::log2(std::max({1.0, at[parameter] / values.back(), values.front() / at[parameter]})));
  }
  return doublings;
}

/// The square of what no law foresees. Nothing if `at` lies along a parameter with under three values.
std::optional<double> drift_to(const Fit& fit, const Setting& at) {
  const std::vector<double> doublings = doublings_to(fit.points, at);
  double sum = 0;
  for (size_t parameter = 0; parameter < at.size(); ++parameter) {
    const std::vector<double> values = values_of(fit.points, parameter);
    const bool is_measured = std::ranges::binary_search(values, at[parameter]);
    if (is_measured) continue;
    if (values.size() < 3) return std::nullopt;
    // Fewer than five values hide more, and so do values that span less than the way still to go.
    const double scarcity = std::max(3 / std::min(static_cast<double>(values.size() - 2), 3.0),
                                     doublings[parameter] / std::log2(values.back() / values.front()));
    sum += std::pow(fit.drifts[parameter] * std::max(doublings[parameter], 0.5) * scarcity, 2);
  }
  return std::max(sum, std::pow(drift_with_size / 2, 2));
}

/// Their mean square distance from the law. The weights take the errors to be independent, which they are
/// not, so they are flattened.
double spread_of_rivals(const Fit& fit, const Setting& at) {
  const double own = fit.scaled(fit.law.value(at));
  double sum = 0, weights = 0;
  for (const Rival& rival : fit.rivals) {
    const double weight = std::pow(rival.weight, 0.6);
    sum += weight * std::pow(fit.scaled(rival.law.value(at)) - own, 2);
    weights += weight;
  }
  return weights > 0 ? sum / weights : 0;
}

}  // namespace

double Point::mean() const {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double Law::Factor::value(double parameter) const {
  if (knee > 0) return parameter / (parameter + knee);
  double product = power == 0 ? 1 : std::pow(parameter, power);
  for (int count = 0; count < log_power; ++count) product *= std::log2(parameter);
  return product;
}

double Law::value(const Setting& at) const {
  double sum = constant;
  for (const Term& term : terms) sum += term.coefficient * shape_at(term, at);
  return sum;
}

std::string Law::formula(std::span<const std::string> parameters) const {
  std::string text = constant != 0 || terms.empty() ? fmt::format("{:.4g}", constant) : "";
  for (const Term& term : terms) {
    if (term.coefficient < 0)
      text += text.empty() ? "-" : " - ";
    else if (!text.empty())
      text += " + ";
    text += term_text(term, parameters);
  }
  return text;
}

const Point& nearest_point(std::span<const Point> points, const Setting& at) {
  return *std::ranges::min_element(points, {}, [&](const Point& point) {
    double distance = 0;
    for (size_t index = 0; index < at.size(); ++index)
      distance += std::abs(std::log2(point.at[index] / at[index]));
    return distance;
  });
}

std::vector<double> values_of(std::span<const Point> points, size_t parameter) {
  std::set<double> values;
  for (const Point& point : points) values.insert(point.at[parameter]);
  return {values.begin(), values.end()};
}

double Fit::scaled(double value) const { return std::asinh(value / smallest_size); }

double Fit::value(const Setting& at) const {
  const double value = (earlier && at < points[0].at ? *earlier : law).value(at);
  return std::abs(value) < 1e-9 * smallest_size ? 0 : value;
}

std::string Fit::formula(std::span<const std::string> parameters) const {
  if (!earlier) return law.formula(parameters);
  return fmt::format("{} from {}={}; below, {}", law.formula(parameters), parameters[0], points[0].at[0],
                     earlier->formula(parameters));
}

Estimate Fit::estimate(const Setting& at) const {
  const double value = this->value(at);
  const auto drift = drift_to(*this, at);
  if (!drift || !law.error) return {value};
  if (smallest_size == 0 && !earlier) return {value, value, value};
  const double reach = std::max(std::ranges::max(doublings_to(points, at)), 1.0);
  // The factors here, like the drifts, are those with which 95% of the intervals held in the design.
  double squares = *drift + std::pow(*law.error * reach, 2) + 4 * repeat_variance + 25 * scatter;
  if (smallest_size > 0) {
    squares += 4 * spread_of_rivals(*this, at);
    // The smaller points count for less in the fit, so the law may miss them by more.
    const Point& nearest = nearest_point(points, at);
    squares += std::pow(scaled(law.value(nearest.at)) - scaled(nearest.mean()), 2);
  }
  const double size = smallest_size > 0 ? smallest_size : std::max(std::abs(value) / 16, 1e-300);
  const auto moved = [&](double side) {
    return size * std::sinh(std::asinh(value / size) + side * std::sqrt(squares));
  };
  if (!std::isfinite(moved(1))) return {value};
  return {value, is_signed ? moved(-1) : std::max(moved(-1), 0.0), moved(1)};
}

}  // namespace rankscope::scaling
