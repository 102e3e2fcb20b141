#include "features/scaling/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope::scaling {
namespace {

/// A negative value stays, and is withheld.
Estimate at_most_1(Estimate estimate) {
  if (!estimate.low || !estimate.high) return {std::min(estimate.value, 1.0)};
  return {std::min(estimate.value, 1.0), std::min(*estimate.low, 1.0), std::min(*estimate.high, 1.0)};
}

Estimate at_least_0(Estimate estimate) {
  estimate.value = std::max(estimate.value, 0.0);
  if (estimate.high) estimate.high = std::max(*estimate.high, 0.0);
  return estimate;
}

/// It is the time lost for each useful second, 1/e - 1, that grows like a cost; and any such loss gives an
/// efficiency within 0 and 1. `whole` is 1, or 100 for per cent.
Model fit_efficiency(const Study& study, std::vector<Point> points, double whole) {
  double lost_squares = 0;
  for (Point& point : points) {
    lost_squares += std::pow(1 - point.mean() / whole, 2) / static_cast<double>(points.size());
    for (double& value : point.values) value = 1 / std::clamp(value / whole, 1e-9, 1.0) - 1;
  }
  const Fit fit = fit_law(points, study.drifts);
  Fit inverse = fit;
  inverse.law.constant += 1;
  if (inverse.earlier) inverse.earlier->constant += 1;
  const auto estimate = [fit, whole](const Setting& at) -> Estimate {
    const auto [loss, low, high] = at_least_0(fit.estimate(at));
    if (!low || !high) return {whole / (1 + loss)};
    return {whole / (1 + loss), whole / (1 + *high), whole / (1 + *low)};
  };
  return {fit.law.terms.empty() && !fit.earlier
              ? fmt::format("{:.4g}", whole / inverse.law.constant)
              : fmt::format("{} / ({})", whole, inverse.formula(study.parameters)),
          fit.law.error ? std::optional(*fit.law.error * std::sqrt(lost_squares)) : std::nullopt, estimate,
          [fit, whole](const Setting& at) { return whole / (1 + std::max(fit.value(at), 0.0)); }};
}

/// Its inverse is a time, which has a law. Where that time may be 0, the speed-up has no interval.
Model fit_speed_up(const Study& study, std::vector<Point> points) {
  std::vector<Point> times = points;
  for (Point& point : times)
    for (double& value : point.values) value = 1 / value;
  const Fit fit = fit_law(times, study.drifts);
  if (std::ranges::any_of(study.targets, [&](const Setting& at) { return fit.value(at) <= 0; }))
    return model_of(study, fit_law(points, study.drifts), Unit::plain);
  const auto estimate = [fit](const Setting& at) -> Estimate {
    const auto [time, low, high] = fit.estimate(at);
    if (!low || !high || *low <= 0) return {1 / time};
    return {1 / time, 1 / *high, 1 / *low};
  };
  return {fmt::format("1 / ({})", fit.formula(study.parameters)), fit.law.error, estimate,
          [fit](const Setting& at) { return 1 / fit.value(at); }};
}

std::vector<Row>& rows_of(Report& report, const std::string& name) {
  return std::ranges::find(report.tables, name, &Table::name)->rows;
}

/// The ends of the parts' intervals add up too, since their surprises tend to come together.
Model fit_sum(const Study& study, const Quantity& sum) {
  std::vector<Model> parts;
  Model model;
  const double last = points_to_fit(study, sum.points).back().mean();
  for (const Quantity& part : sum.parts) {
    const Model& one = parts.emplace_back(fit_quantity(study, part));
    model.formula += fmt::format("{}({})", parts.size() > 1 ? " + " : "", one.formula);
    if (one.error && last > 0)
      model.error =
          model.error.value_or(0) + *one.error * points_to_fit(study, part.points).back().mean() / last;
  }
  model.estimate = [parts](const Setting& at) {
    Estimate total{0, 0, 0};
    for (const Model& part : parts) {
      const auto [value, low, high] = at_least_0(part.estimate(at));
      total.value += value;
      total.low = total.low && low ? std::optional(*total.low + *low) : std::nullopt;
      total.high = total.high && high ? std::optional(*total.high + *high) : std::nullopt;
    }
    return total;
  };
  return model;
}

/// A step towards `at` that the points can bear: a doubling, or half the way.
Setting step_towards(std::span<const Point> points, Setting at) {
  for (size_t parameter = 0; parameter < at.size(); ++parameter) {
    const std::vector<double> values = values_of(points, parameter);
    const double edge = std::clamp(at[parameter], values.front(), values.back());
    const double ratio = at[parameter] / edge;
    if (ratio == 1) continue;
    double step = edge * (ratio > 2 ? 2 : ratio < 0.5 ? 0.5 : (1 + ratio) / 2);
    if (edge == std::round(edge) && at[parameter] == std::round(at[parameter]))
      step = ratio > 1 ? std::ceil(step) : std::floor(step);
    at[parameter] = step;
  }
  return at;
}

/// An interval that spans a factor of ten says nothing. What is near 0 need only stay so.
std::string reason_to_withhold(std::span<const Point> points, const Estimate& estimate) {
  double least = 0, largest = 0;
  for (const Point& point : points) {
    least = std::min(least, std::ranges::min(point.values));
    largest = std::max(largest, std::abs(point.mean()));
  }
  if (estimate.value < 0 && least >= 0) return "negative";
  if (!estimate.low || !estimate.high) return "too_few_points";
  const double near_0 = (points.back().mean() != 0 ? std::abs(points.back().mean()) : largest) / 16;
  const bool is_narrow =
      least < 0 ? *estimate.high - *estimate.low <= 3 * std::max(std::abs(estimate.value), largest)
                : *estimate.high <= 10 * std::max(*estimate.low, near_0);
  return is_narrow ? "" : "too_wide";
}

Cell relative_error(std::optional<double> value, double measured) {
  return value && measured != 0 ? Cell(*value / measured - 1) : Cell();
}

Cell held_cell(const Prediction& prediction, double measured) {
  if (!prediction.low || !prediction.high) return {};
  return *prediction.low <= measured && measured <= *prediction.high;
}

Cell unit_cell(Unit unit) { return unit == Unit::seconds ? "s" : unit == Unit::share ? "share" : Cell(); }

}  // namespace

bool Study::wants(const std::string& quantity) const {
  return wanted.empty() || std::ranges::any_of(wanted, [&](const std::string& text) {
           return lower_case(quantity).find(lower_case(text)) != std::string::npos;
         });
}

std::string Study::text_of(const Setting& at) const {
  std::string text;
  for (size_t index = 0; index < at.size(); ++index)
    text += fmt::format("{}{}={}", index > 0 ? "," : "", parameters[index], at[index]);
  return text;
}

void add_measurement(std::vector<Point>& points, const Setting& at, double value) {
  auto point = std::ranges::lower_bound(points, at, {}, &Point::at);
  if (point == points.end() || point->at != at) point = points.insert(point, {at});
  point->values.push_back(value);
}

std::vector<Point> points_to_fit(const Study& study, std::span<const Point> points) {
  std::vector<Point> kept(points.begin(), points.end());
  std::erase_if(kept, [&](const Point& point) { return study.is_held_out(point.at); });
  return kept;
}

Model fit_quantity(const Study& study, const Quantity& quantity) {
  std::vector<Point> points = points_to_fit(study, quantity.points);
  if (quantity.kind == "efficiency")
    return fit_efficiency(study, std::move(points), quantity.unit == Unit::share ? 1 : 100);
  if (quantity.kind == "speedup") return fit_speed_up(study, std::move(points));
  if (!quantity.parts.empty()) return fit_sum(study, quantity);
  // What more processors bring is not in the computation.
  const bool is_computation = quantity.kind == "run" && quantity.name == "computation";
  const std::vector<double> drifts =
      is_computation ? std::vector(study.drifts.size(), drift_with_size) : study.drifts;
  return model_of(study, fit_law(points, drifts), quantity.unit);
}

Model model_of(const Study& study, const Fit& fit, Unit unit) {
  Model model{fit.formula(study.parameters), fit.law.error};
  if (unit == Unit::share) {
    model.estimate = [fit](const Setting& at) { return at_most_1(fit.estimate(at)); };
    return model;
  }
  model.estimate = [fit](const Setting& at) { return fit.estimate(at); };
  model.quick_value = [fit](const Setting& at) { return fit.value(at); };
  return model;
}

Prediction predict(const Study& study, const Fitted& fitted, const Setting& at) {
  const std::vector<Point> points = points_to_fit(study, fitted.quantity.points);
  const Estimate estimate = fitted.model.estimate(at);
  const double no_change = nearest_point(points, at).mean();
  if (std::string reason = reason_to_withhold(points, estimate); !reason.empty())
    return {.no_change = no_change, .withheld = std::move(reason), .next_run = step_towards(points, at)};
  return {estimate.value, estimate.low, estimate.high, no_change};
}

Report empty_report() {
  const Field quantity{"quantity"};
  const Field at{"at"};
  const Field low{"low"};
  const Field high{"high"};
  const Field no_change{"no_change"};
  const Field measured{"measured"};
  const Field error{"error", Unit::share};
  const Field unit{"unit", Unit::plain, Field::never_in_text};
  Report report;
  report.tables = {
      {.name = "models",
       .title = "Laws, and their error when the larger points are predicted from the smaller",
       .fields = {quantity,
                  {"formula"},
                  error,
                  {"kind", Unit::plain, Field::never_in_text},
                  unit,
                  {"site", Unit::site, Field::never_in_text},
                  {"caller", Unit::function, Field::never_in_text}}},
      {.name = "predictions",
       .title = "Predictions, with 95% intervals",
       .fields = {quantity, at, {"value"}, low, high, unit, no_change, {"withheld"}, {"next_run"}}},
      {.name = "held_out",
       .title = "Runs that were held out",
       .fields = {quantity, at, measured, {"predicted"}, low, high, error, {"held"}, no_change},
       .when_empty = ""},
      {.name = "points",
       .title = "Measured and fitted",
       .fields = {quantity, at, {"repeats", Unit::repeats}, measured, {"fitted"}, error},
       .in_text = false},
      {.name = "resources",
       .title = "Resources",
       .fields = {{"queue"}, {"states"}, {"capacity", Unit::count}, {"limit_per_s"}},
       .in_text = false}};
  return report;
}

void add_quantity(Report& report, const Study& study, const Fitted& fitted) {
  const auto& [quantity, model] = fitted;
  if (!study.wants(quantity.name)) return;
  const Location place = quantity.place.value_or(Location());
  const Cell unit = unit_cell(quantity.unit);
  rows_of(report, "models")
      .push_back({quantity.name, model.formula, model.error, quantity.kind, unit, site_cell(place),
                  caller_cell(place)});
  for (const Setting& at : study.targets) {
    const Prediction one = predict(study, fitted, at);
    rows_of(report, "predictions")
        .push_back({quantity.name, study.text_of(at), one.value, one.low, one.high, unit, one.no_change,
                    text_or_null(one.withheld), text_or_null(study.text_of(one.next_run))});
  }
  const bool is_signed =
      std::ranges::any_of(quantity.points, [](const Point& point) { return point.mean() < 0; });
  for (const Point& point : quantity.points) {
    const double measured = point.mean();
    const Cell at = study.text_of(point.at);
    if (study.is_held_out(point.at)) {
      const Prediction one = predict(study, fitted, point.at);
      rows_of(report, "held_out")
          .push_back({quantity.name, at, measured, one.value, one.low, one.high,
                      relative_error(one.value, measured), held_cell(one, measured), one.no_change});
      continue;
    }
    const double law = model.value(point.at);
    const auto value = law >= 0 || is_signed ? std::optional(law) : std::nullopt;
    rows_of(report, "points")
        .push_back(
            {quantity.name, at, point.values.size(), measured, value, relative_error(value, measured)});
  }
}

}  // namespace rankscope::scaling
