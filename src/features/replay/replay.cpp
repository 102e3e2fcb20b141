#include <fmt/core.h>

#include <cmath>

#include "base/error.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/replay/own_cores.hpp"
#include "features/replay/feature.hpp"
#include "features/replay/limits.hpp"
#include "features/replay/sweep.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope {
namespace {

/// The recorded processors, with communication for free.
ReplayCase ideal_network_case(const ReplayCase& recorded) {
  ReplayCase ideal{"ideal_network", recorded.machine, recorded.changes};
  ideal.changes.recorded_on.reset();
  ideal.rests_on_recorded_network = true;
  ideal.machine.name = "ideal";
  ideal.machine.is_illustrative = false;
  ideal.machine.within_node = ideal.machine.between_nodes = {};
  ideal.machine.call_overhead = ideal.machine.reduction_per_byte = 0;
  return ideal;
}

std::string machine_label(const simulation::Machine& machine) {
  return machine.name + (machine.is_illustrative ? " (illustrative)" : "");
}

std::string signed_share(Time time, Time base) {
  return base > 0 ? fmt::format("{:+.1f}%", (seconds(time) / seconds(base) - 1) * 100) : "unknown";
}

std::string error_sentence(const Request& request, const Predictor& predictor, const ReplayCase& recorded,
                           Time replayed, std::optional<double> crowded) {
  const char* whole = predictor.is_cut_short() ? "Until it stopped, the run" : "The run";
  return fmt::format(
      "Replay error: {}. {} took {}, and replays in {} on {}.",
      crowded ? fmt::format("unknown, since threads had no core{} for up to {} of the recording, which the "
                            "replay leaves out",
                            resources::has_raw_stream(request.run().trace, resources::probes_content)
                                ? " or were in probes"
                                : "",
                            show_share(*crowded))
              : signed_share(replayed, predictor.recorded()),
      predictor.is_filtered() ? "The selected part" : whole, show_seconds(seconds(predictor.recorded())),
      show_seconds(seconds(replayed)),
      request.arguments.has("recorded-on") ? machine_label(recorded.machine) + ", from --recorded-on"
                                           : "a machine fitted from the trace");
}

std::string prediction_sentence(const Request& request, const ReplayCase& asked, Time time, Time replayed,
                                const Trust& trust) {
  if (const std::string objection = trust.objection(asked.rests_on_recorded_network); !objection.empty())
    return fmt::format("No prediction: {}.", objection);
  const auto [low, high] = trust.interval(time);
  return fmt::format("Prediction: {} ({} to {}){}{}, {} against that replay.", show_seconds(seconds(time)),
                     show_seconds(low), show_seconds(high),
                     request.arguments.has("machine") ? " on " + machine_label(asked.machine) : "",
                     asked.what_ifs.empty() ? "" : " with " + show_list(asked.what_ifs),
                     signed_share(time, replayed));
}

Table prediction_table(std::span<const ReplayCase> cases, std::span<const ReplayedTime> results,
                       Time recorded, bool is_crowded, const Trust& trust) {
  Table table{"prediction",
              "Predicted time",
              {{"case"},
               {"recorded_s", Unit::seconds},
               {"predicted_s", Unit::seconds},
               {"change", Unit::share},
               {"error", Unit::share},
               {"machine", Unit::plain, 1},
               {"illustrative", Unit::remark},
               {"what_ifs", Unit::plain, Field::never_in_text},
               {"low_s", Unit::seconds},
               {"high_s", Unit::seconds}}};
  for (size_t index = 0; index < cases.size(); ++index) {
    const ReplayCase& one = cases[index];
    const Time time = results[index].time;
    const bool is_given = index > 0 && trust.objection(one.rests_on_recorded_network).empty();
    const auto [low, high] = trust.interval(time);
    table.rows.push_back({one.name, seconds(recorded), index == 0 || is_given ? Cell(seconds(time)) : Cell(),
                          is_given ? relative_change(time, results[0].time) : Cell(),
                          index == 0 && !is_crowded ? relative_change(time, recorded) : Cell(),
                          one.machine.name, one.machine.is_illustrative,
                          text_or_null(show_list(one.what_ifs)), is_given ? Cell(low) : Cell(),
                          is_given ? Cell(high) : Cell()});
  }
  return table;
}

void warn_of_doubts(Report& report, const Request& request, const simulation::Outcome& shown) {
  if (!shown.stops.empty())
    report.warnings.push_back(fmt::format(
        "the replay stopped early on {}, so its times cover only the run until then; see the table 'stops'",
        show_count(std::ssize(shown.stops), "thread")));
  if (const int64_t unmatched = shown.unmatched > 0 ? count_unmatched(request.run().trace) : 0; unmatched > 0)
    report.warnings.push_back(fmt::format("{} had no partner in the trace, and waited for none in the replay",
                                          show_count(unmatched, "operation")));
}

void warn_of_withheld(Report& report, const Trust& trust) {
  const std::string of_all = trust.objection(false), of_network = trust.objection(true);
  if (!of_all.empty()) report.warnings.push_back("nothing is predicted, since " + of_all);
  if (of_network != of_all)
    report.warnings.push_back("no change of the network is predicted, since " + of_network);
}

void warn_of_unused_network(Report& report, const Request& request, const simulation::Machine& machine,
                            std::span<const Sweep> sweeps) {
  const auto is_between = [](std::string_view key) {
    return lower_case(trimmed(key)).starts_with("between_nodes.");
  };
  const bool is_changed = std::ranges::any_of(request.arguments.all("set"), is_between) ||
                          std::ranges::any_of(sweeps, is_between, &Sweep::key);
  if (is_changed && nodes_in_use(request.run().trace, machine) == 1)
    report.warnings.emplace_back(
        "all ranks share one node, so the keys of between_nodes change nothing; spread them, as with "
        "--placement cyclic");
}

}  // namespace

Report analyse_replay(const Request& request) {
  std::vector<Sweep> sweeps;
  for (const std::string& text : request.arguments.all("sweep")) sweeps.push_back(parse_sweep(text));
  std::vector<ReplayCase> cases = replay_cases(request);
  const size_t last = cases.size() - 1;
  cases.push_back(ideal_network_case(cases.front()));
  const Predictor predictor(request);
  const auto results = share_out(cases.size(), [&](size_t index) {
    return predictor.replay(cases[index].machine, cases[index].changes);
  });
  const ReplayedTime& asked = results[last];
  // A what-if that gets through must not hide that the replay with which it is compared did not.
  const simulation::Outcome& shown = asked.outcome.stops.empty() ? results[0].outcome : asked.outcome;
  const bool is_fitted = !request.arguments.has("machine") && !request.arguments.has("recorded-on");
  const std::optional<double> crowded = crowded_share(request.run().trace);
  const Trust trust(request, cases[0].machine, predictor.recorded(), results[0].time, !crowded);
  const std::string objection = trust.objection(cases[last].rests_on_recorded_network);
  if (last > 0 && !objection.empty() && request.arguments.has("save"))
    throw Error("--save: there is no prediction to save, since {}", objection);

  Report report{.summary = {error_sentence(request, predictor, cases[0], results[0].time, crowded)},
                .tables = {prediction_table(cases, results, predictor.recorded(), crowded.has_value(), trust),
                           replay_stops_table(request.run().trace, shown),
                           replay_ignored_table(request.run(), cases[last], is_fitted, asked.outcome)}};
  if (last > 0)
    report.summary.push_back(prediction_sentence(request, cases[last], asked.time, results[0].time, trust));
  report.warnings = cases[last].warnings;
  warn_of_withheld(report, trust);
  warn_of_unused_network(report, request, cases[last].machine, sweeps);
  warn_of_doubts(report, request, shown);
  const bool has_own_network = request.arguments.has("machine");
  const bool is_of_speed = std::ranges::all_of(sweeps, is_key_of_speed, &Sweep::key);
  const bool can_change_network = objection.empty() && trust.objection(!has_own_network).empty();
  if (!sweeps.empty())
    add_sweeps(report, predictor, cases[last], asked.time, sweeps,
               can_change_network || (objection.empty() && is_of_speed) ? &trust : nullptr);
  if (request.arguments.has("tolerance") ||
      std::ranges::any_of(sweeps, [](const Sweep& sweep) { return sweep.key.ends_with("latency"); }))
    add_latency_tolerance(report, predictor, cases[last], asked.time, can_change_network);
  return report;
}

}  // namespace rankscope
