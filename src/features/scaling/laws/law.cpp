// A law's values and text, and the prediction intervals of a fit.
#include "features/scaling/laws/law.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.hpp"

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
    const auto [power, log_power] = term.factors[index];
    if (power > 0) above += " * " + parameters[index] + exponent_text(power);
    if (power < 0) below += " / " + parameters[index] + exponent_text(-power);
    if (log_power > 0) above += fmt::format(" * log2({}){}", parameters[index], exponent_text(log_power));
  }
  return above + below;
}

/// What one rival expects of a new run: a Student's t distribution.
struct Forecast {
  double weight = 0, centre = 0, spread = 0, freedom = 0;
};

Forecast forecast_of(const Fit& fit, const Rival& rival, const Setting& at) {
  std::array<double, 3> shapes{1};
  for (size_t index = 0; index < rival.law.terms.size(); ++index)
    shapes[index + 1] = shape_at(rival.law.terms[index], at);
  double of_coefficients = 0;
  for (size_t row = 0; row < shapes.size(); ++row)
    for (size_t column = 0; column < shapes.size(); ++column)
      of_coefficients += shapes[row] * rival.covariance[row][column] * shapes[column];
  const double centre = rival.law.value(at);
  const double size = std::max(std::abs(centre), fit.smallest_size);
  // No law is exact, so the truth may wander from it by its own misfit with each doubling past the points.
  const double of_run = rival.variance * (1 + std::log2(fit.reach(at))) + fit.repeat_variance;
  return {rival.weight, centre,
          std::sqrt(rival.variance * std::max(of_coefficients, 0.0) + of_run * size * size), rival.freedom};
}

double mixture_quantile(std::span<const Forecast> forecasts, double share) {
  double low = INFINITY;
  double high = -low;
  for (const Forecast& one : forecasts) {
    // No rival has fewer than two degrees of freedom, and 2.5% of that distribution lies beyond 4.31.
    low = std::min(low, one.centre - 4.31 * one.spread);
    high = std::max(high, one.centre + 4.31 * one.spread);
  }
  for (int step = 0; step < 100 && high - low > 1e-5 * std::abs(high); ++step) {
    const double middle = (low + high) / 2;
    double below = 0;
    for (const Forecast& one : forecasts)
      below += one.weight * student_cdf((middle - one.centre) / one.spread, one.freedom);
    (below < share ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace

double Point::mean() const {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double Law::Factor::value(double parameter) const {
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

double Fit::reach(const Setting& at) const {
  double factor = 1;
  for (size_t index = 0; index < lowest.size(); ++index)
    factor = std::max({factor, at[index] / highest[index], lowest[index] / at[index]});
  return factor;
}

double Fit::value(const Setting& at) const {
  return is_signed ? law.value(at) : std::max(law.value(at), 0.0);
}

Estimate Fit::estimate(const Setting& at) const {
  const double value = this->value(at);
  if (rivals.empty()) return {value};
  if (smallest_size == 0) return {value, value, value};
  std::vector<Forecast> forecasts;
  forecasts.reserve(rivals.size());
  for (const Rival& rival : rivals) {
    const Forecast& one = forecasts.emplace_back(forecast_of(*this, rival, at));
    if (!std::isnormal(one.spread) || !std::isfinite(one.centre)) return {value};
  }
  const double low = std::min(value, mixture_quantile(forecasts, 0.025));
  return {value, is_signed ? low : std::max(low, 0.0), std::max(value, mixture_quantile(forecasts, 0.975))};
}

}  // namespace rankscope::scaling
