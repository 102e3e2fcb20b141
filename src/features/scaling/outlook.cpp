#include "features/scaling/outlook.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "report/plot.hpp"

namespace rankscope::scaling {
namespace {

double size_of_setting(const Setting& at) {
  return std::reduce(at.begin(), at.end(), 1.0, std::multiplies());
}

std::vector<Setting> largest_first(std::vector<Setting> settings) {
  std::ranges::stable_sort(settings, std::greater(), size_of_setting);
  return settings;
}

std::string show_amount(double value, Unit unit) {
  if (unit == Unit::seconds) return show_seconds(value);
  return unit == Unit::share ? show_share(value) : fmt::format("{:.4g}", value);
}

std::string show_prediction(const Prediction& prediction, Unit unit) {
  if (!prediction.value || !prediction.low || !prediction.high) return "no prediction";
  return fmt::format("{} ({} to {})", show_amount(*prediction.value, unit),
                     show_amount(*prediction.low, unit), show_amount(*prediction.high, unit));
}

std::string first_few(std::vector<std::string> names, std::string_view conjunction) {
  if (const size_t count = names.size(); count > 4) {
    names.resize(3);
    names.push_back(fmt::format("{} more", count - 3));
  }
  return show_list(names, conjunction);
}

std::string reason_in_words(const std::string& withheld) {
  if (withheld == "negative") return "the law is negative there";
  return withheld == "too_wide" ? "the interval would span more than a factor of ten"
                                : "the points are too few for an interval";
}

struct Contender {
  const Fitted* fitted = nullptr;
  double now = 0, then = 0;
};

/// Nothing if the largest has no prediction.
std::optional<Finding> dominance_among(const Study& study, const std::string& whole,
                                       std::span<const Fitted* const> parts, const Setting& target) {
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
  const Prediction most = predict(study, first, target), next = predict(study, second, target);
  if (!most.value) return std::nullopt;

  Finding finding{.kind = "dominates_at_scale", .title = "Largest at " + study.text_of(target)};
  finding.message = fmt::format("Of {}, {} will take the most: {}, by {}.", whole, first.quantity.name,
                                show_prediction(most, first.quantity.unit), first.model.formula);
  if (&present != &first)
    finding.message +=
        fmt::format(" It overtakes {}, the largest at {}.", present.quantity.name, study.text_of(last));
  finding.message += fmt::format(" Next comes {}, with {}, from {} at {}.", second.quantity.name,
                                 show_prediction(next, second.quantity.unit),
                                 show_amount(ranking[1].now, second.quantity.unit), study.text_of(last));
  if (!next.high)
    finding.message += " So the order is in doubt.";
  else if (next.high > most.low)
    finding.message += " Their intervals overlap, so the order is in doubt.";
  if (first.quantity.place) set_place(finding, *first.quantity.place);
  return finding;
}

/// Along the first parameter, with the others where they were largest.
Listing plot_of(const Study& study, const Fitted& leader) {
  const std::vector<Point>& points = leader.quantity.points;
  const auto rest_of = [](const Point& point) { return Setting(point.at.begin() + 1, point.at.end()); };
  const Point& corner = *std::ranges::max_element(points, {}, rest_of);
  Setting at = corner.at;
  PlotSeries measured{"measured", {}, false};
  for (const Point& point : points)
    if (rest_of(point) == rest_of(corner)) measured.points.push_back({point.at[0], point.mean()});
  const double from = std::min(points.front().at[0], std::ranges::min(study.targets)[0]);
  double to = points.back().at[0];
  for (const Setting& target : study.targets)
    if (predict(study, leader, target).value) to = std::max(to, target[0]);
  PlotSeries law{"law", {}, false};
  constexpr int steps = 30;
  for (int step = 0; step <= steps; ++step) {
    at[0] = from * std::pow(to / from, static_cast<double>(step) / steps);
    const double value = leader.model.value(at);
    if (value >= 0 || corner.mean() < 0) law.points.push_back({at[0], value});
  }
  const auto show = [&](double value) { return show_amount(value, leader.quantity.unit); };
  const std::string setting = study.text_of(at);
  return {leader.quantity.name + (at.size() > 1 ? " at " + setting.substr(setting.find(',') + 1) : ""),
          draw_plot({{study.parameters[0], true}, {"", false, show}, {measured, law}})};
}

void warn_of_reach(Report& report, const Study& study, std::span<const Point> points, size_t parameter) {
  const std::vector<double> values = values_of(points, parameter);
  const std::string& name = study.parameters[parameter];
  if (values.size() < 5)
    report.warnings.push_back(
        fmt::format("only {} of {}: {}; measure five or more", show_count(std::ssize(values), "value"), name,
                    values.size() < 3 ? "too few for an interval"
                                      : "too few to tell one law from another with confidence"));
  const double low = values.front();
  const double high = values.back();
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
    for (const Setting& target : largest_first(study.targets))
      if (auto finding = parts.size() > 1 ? dominance_among(study, whole, parts, target) : std::nullopt) {
        findings.push_back(std::move(*finding));
        break;
      }
  return findings;
}

void warn_of_withheld(Report& report, const Study& study, std::span<const Fitted> fitted) {
  struct Group {
    std::vector<std::string> names, settings;
    Setting next_run;
  };
  std::map<std::string, Group> by_reason;
  const auto add_once = [](std::vector<std::string>& list, const std::string& item) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  };
  for (const Fitted& one : fitted)
    for (const Setting& at : study.targets)
      if (const Prediction prediction = predict(study, one, at); !prediction.value) {
        Group& group = by_reason[prediction.withheld];
        if (group.names.empty()) group.next_run = prediction.next_run;
        add_once(group.names, "'" + one.quantity.name + "'");
        add_once(group.settings, study.text_of(at));
      }
  for (auto& [reason, group] : by_reason)
    report.warnings.push_back(fmt::format("no prediction for {} at {}: {}; a run at {} would help most",
                                          first_few(group.names, "and"), first_few(group.settings, "or"),
                                          reason_in_words(reason), study.text_of(group.next_run)));
}

void describe_leader(Report& report, const Study& study, const Fitted& leader) {
  const std::vector<Point> points = points_to_fit(study, leader.quantity.points);
  const std::vector<Setting> targets = largest_first(study.targets);
  const auto supported = std::ranges::find_if(
      targets, [&](const Setting& at) { return predict(study, leader, at).value.has_value(); });
  const Setting& target = supported != targets.end() ? *supported : targets.back();
  const Prediction prediction = predict(study, leader, target);
  const Unit unit = leader.quantity.unit;
  const std::string outcome =
      prediction.value
          ? fmt::format("that is {}; no change would be {}", show_prediction(prediction, unit),
                        show_amount(prediction.no_change, unit))
          : fmt::format("there is no prediction, since {}; a run at {} would help most",
                        reason_in_words(prediction.withheld), study.text_of(prediction.next_run));
  report.summary.insert(
      report.summary.begin(),
      fmt::format(
          "From {}, {} {}. At {} {}.", show_count(std::ssize(points), "setting"), leader.quantity.name,
          leader.quantity.kind == "chain" ? "follows from the chain's laws" : "= " + leader.model.formula,
          study.text_of(target), outcome));
  report.listings.push_back(plot_of(study, leader));
  for (size_t parameter = 0; parameter < study.parameters.size(); ++parameter)
    warn_of_reach(report, study, points, parameter);
  if (const double error = leader.model.error.value_or(0); error > 0.2)
    report.warnings.push_back(fmt::format("no law fits {} well: the best misses the larger points by {}",
                                          leader.quantity.name, show_share(error)));
}

}  // namespace rankscope::scaling
