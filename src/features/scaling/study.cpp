#include "features/scaling/study.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope::scaling {
namespace {

Estimate within_0_and_1(Estimate estimate) {
  const auto kept = [](double value) { return std::clamp(value, 0.0, 1.0); };
  if (!estimate.low || !estimate.high) return {kept(estimate.value)};
  return {kept(estimate.value), kept(*estimate.low), kept(*estimate.high)};
}

/// It is the time lost for each useful second, 1/e - 1, that grows like a cost; and any such loss gives an
/// efficiency within 0 and 1. `whole` is 1, or 100 for per cent.
Model fit_efficiency(const Study& study, std::vector<Point> points, double whole) {
  double lost_squares = 0;
  for (Point& point : points) {
    lost_squares += std::pow(1 - point.mean() / whole, 2) / static_cast<double>(points.size());
    for (double& value : point.values) value = 1 / std::clamp(value / whole, 1e-9, 1.0) - 1;
  }
  const Fit fit = fit_law(points);
  Law inverse = fit.law;
  inverse.constant += 1;
  const auto estimate = [fit, whole](const Setting& at) -> Estimate {
    const auto [loss, low, high] = fit.estimate(at);
    if (!low || !high) return {whole / (1 + loss)};
    return {whole / (1 + loss), whole / (1 + *high), whole / (1 + *low)};
  };
  return {inverse.terms.empty() ? fmt::format("{:.4g}", whole / inverse.constant)
                                : fmt::format("{} / ({})", whole, inverse.formula(study.parameters)),
          fit.law.error ? std::optional(*fit.law.error * std::sqrt(lost_squares)) : std::nullopt, estimate,
          [fit, whole](const Setting& at) { return whole / (1 + fit.value(at)); }};
}

/// Its inverse is a time, which has a law. Where that time may be 0, the speed-up has no interval.
Model fit_speed_up(const Study& study, std::vector<Point> points) {
  std::vector<Point> times = points;
  for (Point& point : times)
    for (double& value : point.values) value = 1 / value;
  const Fit fit = fit_law(times);
  if (std::ranges::any_of(study.targets, [&](const Setting& at) { return fit.value(at) <= 0; }))
    return model_of(study, fit_law(points), Unit::plain);
  const auto estimate = [fit](const Setting& at) -> Estimate {
    const auto [time, low, high] = fit.estimate(at);
    if (!low || !high || *low <= 0) return {1 / time};
    return {1 / time, 1 / *high, 1 / *low};
  };
  return {fmt::format("1 / ({})", fit.law.formula(study.parameters)), fit.law.error, estimate,
          [fit](const Setting& at) { return 1 / fit.value(at); }};
}

std::vector<Row>& rows_of(Report& report, const std::string& name) {
  return std::ranges::find(report.tables, name, &Table::name)->rows;
}

Cell relative_error(double value, double measured) {
  return measured != 0 ? Cell(value / measured - 1) : Cell();
}

Cell held_cell(const Estimate& estimate, double measured) {
  if (!estimate.low || !estimate.high) return {};
  return *estimate.low <= measured && measured <= *estimate.high;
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
  return model_of(study, fit_law(points), quantity.unit);
}

Model model_of(const Study& study, const Fit& fit, Unit unit) {
  Model model{fit.law.formula(study.parameters), fit.law.error};
  model.is_below_zero = [fit](const Setting& at) {
    return fit.law.value(at) < fit.value(at) - 1e-9 * fit.smallest_size;
  };
  if (unit == Unit::share) {
    model.estimate = [fit](const Setting& at) { return within_0_and_1(fit.estimate(at)); };
    return model;
  }
  model.estimate = [fit](const Setting& at) { return fit.estimate(at); };
  model.quick_value = [fit](const Setting& at) { return fit.value(at); };
  return model;
}

Report empty_report() {
  const Field quantity{"quantity"};
  const Field at{"at"};
  const Field low{"low"};
  const Field high{"high"};
  const Field measured{"measured"};
  const Field error{"error", Unit::share};
  const Field unit{"unit", Unit::plain, Field::never_in_text};
  Report report;
  report.tables = {{.name = "models",
                    .title = "Laws, and their error on points left out",
                    .fields = {quantity,
                               {"formula"},
                               error,
                               {"kind", Unit::plain, Field::never_in_text},
                               unit,
                               {"site", Unit::site, Field::never_in_text},
                               {"caller", Unit::function, Field::never_in_text}}},
                   {.name = "predictions",
                    .title = "Predictions, with 95% intervals",
                    .fields = {quantity, at, {"value"}, low, high, unit}},
                   {.name = "held_out",
                    .title = "Runs that were held out",
                    .fields = {quantity, at, measured, {"predicted"}, low, high, error, {"held"}},
                    .when_empty = ""},
                   {.name = "points",
                    .title = "Measured and fitted",
                    .fields = {quantity, at, {"repeats", Unit::repeats}, measured, {"fitted"}, error},
                    .in_text = false}};
  return report;
}

void add_quantity(Report& report, const Study& study, const Quantity& quantity, const Model& model) {
  if (!study.wants(quantity.name)) return;
  const Location place = quantity.place.value_or(Location());
  const Cell unit = unit_cell(quantity.unit);
  rows_of(report, "models")
      .push_back({quantity.name, model.formula, model.error, quantity.kind, unit, site_cell(place),
                  caller_cell(place)});
  for (const Setting& at : study.targets) {
    const auto [value, low, high] = model.estimate(at);
    rows_of(report, "predictions").push_back({quantity.name, study.text_of(at), value, low, high, unit});
  }
  for (const Point& point : quantity.points) {
    const double measured = point.mean();
    const Estimate estimate =
        study.is_held_out(point.at) ? model.estimate(point.at) : Estimate{model.value(point.at)};
    const auto& [value, low, high] = estimate;
    const Cell at = study.text_of(point.at);
    const Cell error = relative_error(value, measured);
    if (study.is_held_out(point.at))
      rows_of(report, "held_out")
          .push_back({quantity.name, at, measured, value, low, high, error, held_cell(estimate, measured)});
    else
      rows_of(report, "points").push_back({quantity.name, at, point.values.size(), measured, value, error});
  }
}

}  // namespace rankscope::scaling
