#include "features/scaling/outlook.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "report/plot.hpp"

namespace rankscope::scaling {
namespace {

double size_of_setting(const Setting& at) {
  return std::reduce(at.begin(), at.end(), 1.0, std::multiplies());
}

Setting largest_target(const Study& study) { return std::ranges::max(study.targets, {}, size_of_setting); }

std::string show_amount(double value, Unit unit) {
  if (unit == Unit::seconds) return show_seconds(value);
  return unit == Unit::share ? show_share(value) : fmt::format("{:.4g}", value);
}

std::string show_estimate(const Fitted& fitted, const Setting& at) {
  const auto [value, low, high] = fitted.model.estimate(at);
  const Unit unit = fitted.quantity.unit;
  if (!low || !high) return show_amount(value, unit);
  return fmt::format("{} ({} to {})", show_amount(value, unit), show_amount(*low, unit),
                     show_amount(*high, unit));
}

struct Contender {
  const Fitted* fitted = nullptr;
  double now = 0, then = 0;
};

Finding dominance_among(const Study& study, const std::string& whole, std::span<const Fitted* const> parts) {
  const Setting target = largest_target(study);
  const std::vector<Point> points = points_to_fit(study, parts[0]->quantity.points);
  const Setting last =
      std::ranges::max(points, {}, [](const Point& point) { return size_of_setting(point.at); }).at;
  std::vector<Contender> ranking;
  ranking.reserve(parts.size());
  for (const Fitted* part : parts)
    ranking.push_back({part, part->model.value(last), part->model.value(target)});
  std::ranges::stable_sort(ranking, std::greater(), &Contender::then);
  const Fitted& first = *ranking[0].fitted;
  const Fitted& second = *ranking[1].fitted;
  const Fitted& present = *std::ranges::max(ranking, {}, &Contender::now).fitted;

  Finding finding{.kind = "dominates_at_scale", .title = "Largest at " + study.text_of(target)};
  finding.message = fmt::format("Of {}, {} will take the most: {}, by {}.", whole, first.quantity.name,
                                show_estimate(first, target), first.model.formula);
  if (&present != &first)
    finding.message +=
        fmt::format(" It overtakes {}, the largest at {}.", present.quantity.name, study.text_of(last));
  finding.message += fmt::format(" Next comes {}, with {}, from {} at {}.", second.quantity.name,
                                 show_estimate(second, target),
                                 show_amount(ranking[1].now, second.quantity.unit), study.text_of(last));
  if (second.model.estimate(target).high > first.model.estimate(target).low)
    finding.message += " Their intervals overlap, so the order is in doubt.";
  if (first.quantity.place) set_place(finding, *first.quantity.place);
  return finding;
}

/// Along the first parameter, with the other where it was largest.
Listing plot_of(const Study& study, const Fitted& leader) {
  const std::vector<Point>& points = leader.quantity.points;
  Setting at = std::ranges::max(points, {}, [](const Point& point) { return point.at.back(); }).at;
  PlotSeries measured{"measured", {}, false};
  for (const Point& point : points)
    if (at.size() == 1 || point.at[1] == at[1]) measured.points.push_back({point.at[0], point.mean()});
  const double from = std::min(points.front().at[0], std::ranges::min(study.targets)[0]);
  const double to = std::max(points.back().at[0], std::ranges::max(study.targets)[0]);
  PlotSeries law{"law", {}, false};
  constexpr int steps = 30;
  for (int step = 0; step <= steps; ++step) {
    at[0] = from * std::pow(to / from, static_cast<double>(step) / steps);
    law.points.push_back({at[0], leader.model.value(at)});
  }
  const auto show = [&](double value) { return show_amount(value, leader.quantity.unit); };
  return {leader.quantity.name + (at.size() > 1 ? fmt::format(" at {}={}", study.parameters[1], at[1]) : ""),
          draw_plot({{study.parameters[0], true}, {"", false, show}, {measured, law}})};
}

void warn_of_reach(Report& report, const Study& study, std::span<const Point> points, size_t parameter) {
  std::set<double> values;
  for (const Point& point : points) values.insert(point.at[parameter]);
  const std::string& name = study.parameters[parameter];
  if (values.size() < 5)
    report.warnings.push_back(
        fmt::format("only {} of {}: {}; measure five or more", show_count(std::ssize(values), "value"), name,
                    points.size() < 3 ? "too few for an interval"
                                      : "too few to tell one law from another with confidence"));
  const double low = *values.begin();
  const double high = *values.rbegin();
  const auto reach = [&](const Setting& at) { return std::max(at[parameter] / high, low / at[parameter]); };
  const Setting farthest = std::ranges::max(study.targets, {}, reach);
  if (reach(farthest) > std::min(high / low, 4.0))
    report.warnings.push_back(
        fmt::format("{}={} is too far from the values that were fitted, {} to {}: a cost too small to see "
                    "there may dominate",
                    name, farthest[parameter], low, high));
}

}  // namespace

std::vector<Finding> dominance_findings(const Study& study, std::span<const Fitted> fitted) {
  std::map<std::string, std::vector<const Fitted*>> wholes;
  for (const Fitted& one : fitted)
    if (!one.quantity.part_of.empty()) wholes[one.quantity.part_of].push_back(&one);
  std::vector<Finding> findings;
  for (const auto& [whole, parts] : wholes)
    if (parts.size() > 1) findings.push_back(dominance_among(study, whole, parts));
  return findings;
}

void describe_leader(Report& report, const Study& study, const Fitted& leader) {
  const std::vector<Point> points = points_to_fit(study, leader.quantity.points);
  const Setting target = largest_target(study);
  report.summary.push_back(fmt::format(
      "From {}, {} {}. At {} that is {}.", show_count(std::ssize(points), "setting"), leader.quantity.name,
      leader.quantity.kind == "chain" ? "follows from the chain's laws" : "= " + leader.model.formula,
      study.text_of(target), show_estimate(leader, target)));
  report.listings.push_back(plot_of(study, leader));
  for (size_t parameter = 0; parameter < study.parameters.size(); ++parameter)
    warn_of_reach(report, study, points, parameter);
  if (const double error = leader.model.error.value_or(0); error > 0.2)
    report.warnings.push_back(fmt::format("no law fits {} well: the best misses points left out by {}",
                                          leader.quantity.name, show_share(error)));
}

}  // namespace rankscope::scaling
