#include "features/replay/sweep.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"
#include "report/plot.hpp"

namespace rankscope {
namespace {

constexpr double tolerated_slowdown = 0.05;

std::function<std::string(double)> ticks_of_kind(SweptKind kind) {
  if (kind == SweptKind::factor) return [](double factor) { return fmt::format("x{:.3g}", factor); };
  if (kind == SweptKind::rate) return [](double rate) { return show_bytes(rate) + "/s"; };
  if (kind == SweptKind::size) return show_bytes;
  if (kind == SweptKind::time) return show_seconds;
  return {};
}

/// Nothing unless the values are numbers of one kind.
std::optional<Listing> sweep_plot(const Sweep& sweep, const std::vector<Time>& times) {
  const SweptKind kind = sweep.values.back().kind;
  std::vector<PlotPoint> points;
  for (size_t index = 0; index < times.size(); ++index) {
    const SweptValue& value = sweep.values[index];
    if (!value.number || (value.kind != kind && value.text != "0")) return {};
    points.push_back({*value.number, seconds(times[index])});
  }
  if (points.size() < 2) return {};
  std::ranges::sort(points, {}, &PlotPoint::x);
  const bool is_log = points.front().x > 0 && points.back().x >= 8 * points.front().x;
  return Listing{"Predicted time against " + sweep.key,
                 draw_plot({.x = {sweep.key, is_log, ticks_of_kind(kind)},
                            .y = {"time", false, show_seconds},
                            .series = {{"", points}}})};
}

simulation::Machine with_added_latency(simulation::Machine machine, double latency) {
  for (simulation::Network* network : {&machine.within_node, &machine.between_nodes})
    for (simulation::Costs& costs : network->pieces) costs.latency += latency;
  return machine;
}

/// In nanoseconds, to a part in a thousand; nothing if a latency as long as the run is tolerated too.
/// Time is convex and piecewise linear in latency, so a chord's estimate is tolerated and soon exact. Trying
/// just above it ends the search then, and halving the range on a log scale ends it in any case.
std::optional<double> search_tolerance(const Predictor& predictor, const ReplayCase& base, Time time) {
  constexpr double precision = 1.001;
  const double allowed = static_cast<double>(time) * (1 + tolerated_slowdown);
  const auto at = [&](double latency) {
    const Time slowed = predictor.replay(with_added_latency(base.machine, latency), base.changes).time;
    return PlotPoint{latency, static_cast<double>(slowed)};
  };
  PlotPoint low{0, static_cast<double>(time)};
  PlotPoint high = at(low.y);
  if (high.y <= allowed) return {};
  const auto chord = [&] { return std::lerp(low.x, high.x, (allowed - low.y) / (high.y - low.y)); };
  for (bool halves = false; high.x > std::max(low.x * precision, 1e-3); halves = !halves) {
    const double next = halves ? std::sqrt(std::max(low.x, 1e-4) * high.x) : chord() * std::sqrt(precision);
    const PlotPoint point = at(std::min(next, high.x / std::sqrt(precision)));
    (point.y <= allowed ? low : high) = point;
  }
  return chord();
}

}  // namespace

Cell relative_change(Time time, Time base) {
  return base > 0 ? Cell(seconds(time) / seconds(base) - 1) : Cell();
}

void add_sweeps(Report& report, const Predictor& predictor, const ReplayCase& base, Time time,
                const std::vector<Sweep>& sweeps, const Trust* trust) {
  Table table{"sweep",
              fmt::format("Sweep, with the change against the case '{}'", base.name),
              {{"key"},
               {"setting"},
               {"value", Unit::plain, Field::never_in_text},
               {"predicted_s", Unit::seconds},
               {"change", Unit::share},
               {"low_s", Unit::seconds},
               {"high_s", Unit::seconds}}};
  table.when_empty = "";
  table.rows_in_text = 50;
  for (const Sweep& sweep : sweeps) {
    std::vector<simulation::Machine> machines;
    for (const SweptValue& value : sweep.values)
      simulation::set_key(machines.emplace_back(base.machine), sweep.key + "=" + value.text, "--sweep");
    if (trust == nullptr) continue;
    const auto times = share_out(
        machines.size(), [&](size_t index) { return predictor.replay(machines[index], base.changes).time; });
    for (size_t index = 0; index < times.size(); ++index) {
      const auto [low, high] = trust->interval(times[index]);
      table.rows.push_back({sweep.key, sweep.values[index].text, sweep.values[index].number,
                            seconds(times[index]), relative_change(times[index], time), low, high});
    }
    if (auto plot = sweep_plot(sweep, times)) report.listings.push_back(std::move(*plot));
  }
  report.tables.push_back(std::move(table));
}

void add_latency_tolerance(Report& report, const Predictor& predictor, const ReplayCase& base, Time time,
                           bool has_basis) {
  report.tables.push_back(
      {.name = "tolerance",
       .title = "Latency tolerance",
       .fields = {{"case"}, {"slowdown", Unit::share}, {"added_latency_s", Unit::seconds}},
       .in_text = false});
  if (!has_basis) return;
  const std::optional<double> latency = from_leader([&] { return search_tolerance(predictor, base, time); });
  report.tables.back().rows.push_back(
      {base.name, tolerated_slowdown, latency ? Cell(*latency / 1e9) : Cell()});
  report.summary.push_back(
      latency ? fmt::format("Latency tolerance: {} more a message slows the run by {:g}%.",
                            show_seconds(*latency / 1e9), tolerated_slowdown * 100)
              : fmt::format("Latency tolerance: even {} more a message slows the run by less than {:g}%.",
                            show_seconds(seconds(time)), tolerated_slowdown * 100));
}

}  // namespace rankscope
