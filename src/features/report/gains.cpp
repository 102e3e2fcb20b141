#include "features/report/gains.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "engine/replay/basis.hpp"
#include "engine/replay/fit.hpp"
#include "engine/replay/ideal.hpp"
#include "engine/replay/own_cores.hpp"
#include "engine/replay/recorded_changes.hpp"
#include "features/common/causes.hpp"
#include "features/common/describe.hpp"
#include "features/report/device_findings.hpp"
#include "features/report/levelling.hpp"
#include "features/report/own_costs.hpp"
#include "features/report/performance.hpp"

namespace rankscope {
namespace {

using simulation::Machine;

struct FixGain {
  const char* fix;
  const char* condition;  ///< to follow "if"
  Time predicted = 0;
};

/// By the kind of finding, the condition of its gain.
const std::map<std::string, const char*> own_costs = {{"io", "calls on files took no time"},
                                                      {"kernel", "the kernel took no time there"},
                                                      {"memory", "the kernel took no time for that memory"},
                                                      {"asleep", "nothing slept there"}};

/// A replay passes it as the recording did, and it is no part of the run time.
Time time_between_windows(const Trace& trace) {
  Time least = INT64_MAX;
  for (const Rank& rank : trace.ranks) {
    Time paused = 0;
    for (const Interval pause : rank.pauses) paused += pause.length();
    least = std::min(least, paused);
  }
  return trace.is_excerpt ? least : 0;
}

class GainPredictor {
 public:
  GainPredictor(const Run& run, std::vector<ThreadFinding> of_threads)
      : run_(run),
        of_threads_(std::move(of_threads)),
        machine_(simulation::fit_machine(run.trace)),
        baseline_(replay(machine_)),
        causes_(find_causes_between_ranks(run)) {}

  /// Null if the replay stops before the end.
  std::optional<Time> baseline() const { return baseline_; }

  /// To be given the findings in their order.
  std::vector<FixGain> gains_of(const Finding& finding) {
    const auto is_same = [&](const ThreadFinding& one) { return one.finding.message == finding.message; };
    if (const auto found = std::ranges::find_if(of_threads_, is_same); found != of_threads_.end())
      return gains_among_threads(*found);
    const Cause* cause = finding.kind == "cause" ? &causes_.at(next_cause_++) : nullptr;
    const Item* item = cause != nullptr ? &cause->largest : nullptr;
    const bool is_computation = item != nullptr && (item->line.exists() || item->activity.computes());
    const bool is_communication = finding.kind == "hand_written_collective" ||
                                  finding.kind == exposed_communication ||
                                  (finding.kind == "mpi_time" && finding.title != mpi_io_title) ||
                                  (item != nullptr && is_in_communication(*item));
    std::vector<FixGain> gains;
    const auto add = [&](const char* fix, const char* condition, std::optional<Time> predicted) {
      if (predicted) gains.push_back({fix, condition, *predicted});
    };
    if (run_.trace.has_device_roles() && !is_communication) {
      for (const auto& [fix, condition, scalings] : device_fixes(run_, finding, item))
        add(fix, condition, replay(machine_, scalings));
    } else if (is_computation || finding.kind == "load_imbalance") {
      auto [trimmed, balanced] = level_computation(run_, item, finding.ranks);
      if (!balanced.empty()) add("balanced", "this work were shared evenly", replay(machine_, balanced));
      if (!trimmed.empty())
        add("trimmed", "the slower ranks took only as long as the others", replay(machine_, trimmed));
      if (item != nullptr && !std::exchange(has_balanced_all_, true)) add_balance_of_all(finding, gains);
    } else if (const auto own = own_costs.find(finding.kind); own != own_costs.end()) {
      if (const Scalings without = without_own_cost(run_, finding); !without.empty())
        add("removed", own->second, replay(machine_, without));
    } else if (is_communication && !simulation::fit_failed(run_.trace, machine_)) {
      if (!ideal_) ideal_ = span_of(Machine(), on_own_cores(std::nullopt));
      add("ideal_network", "all communication were free", ideal_);
    }
    if (finding.kind == "late_receiver" ||
        (cause != nullptr && cause->shows_mostly_as(WaitKind::late_receiver))) {
      Machine eager = machine_;
      eager.within_node.eager_limit = eager.between_nodes.eager_limit = INT64_MAX;
      add("eager_sends", "no standard send waited for its receive", replay(eager));
    }
    return gains;
  }

 private:
  /// Too large a share of the problem slows several functions, and is mended for all at once.
  void add_balance_of_all(const Finding& finding, std::vector<FixGain>& gains) const {
    const Scalings all = level_computation(run_, nullptr, finding.ranks).balanced;
    if (all.empty() || !baseline_) return;
    const Time baseline = *baseline_;
    const Time predicted = replay(machine_, all).value_or(baseline);
    const auto own = std::ranges::find(gains, std::string_view("balanced"), &FixGain::fix);
    if (predicted < (own != gains.end() ? own->predicted : baseline) - baseline / 50)
      gains.push_back({"all_balanced", "all computation were shared evenly", predicted});
  }

  std::vector<FixGain> gains_among_threads(const ThreadFinding& found) const {
    const Trace& trace = run_.trace;
    std::vector<FixGain> gains;
    const auto add = [&](const char* fix, const char* condition, const Scalings& scalings) {
      if (std::ranges::all_of(scalings, [](const auto& row) { return row.empty(); })) return;
      if (const auto predicted = replay(machine_, scalings)) gains.push_back({fix, condition, *predicted});
    };
    if (found.finding.kind == "thread_imbalance") {
      add("balanced", "this region's work were shared evenly", balance_region(trace, found.place));
      add("trimmed", "the slower threads took only as long as the others", trim_region(trace, found.place));
    } else if (!found.frames.empty()) {
      add("parallel", "all threads shared the function that is named first",
          faster_samples(trace, found.frames, trace.ranks[found.finding.ranks.front()].seats()));
    } else if (found.finding.kind == name_of(WaitKind::lock_contention) && found.place != 0) {
      simulation::Changes changes = on_own_cores(machine_);
      changes.free_lock = found.place;
      if (const auto predicted = span_of(machine_, changes))
        gains.push_back({"free_lock", "no thread had to wait for this lock", *predicted});
    }
    return gains;
  }

  bool is_in_communication(const Item& item) const {
    if (item.line.exists() || item.activity.kind != Activity::Kind::mpi) return false;
    const FunctionClass kind = run_.trace.function_of(item.activity.site).kind;
    return kind == FunctionClass::point_to_point || kind == FunctionClass::completion ||
           kind == FunctionClass::collective || kind == FunctionClass::one_sided;
  }

  simulation::Changes on_own_cores(std::optional<Machine> recorded_on) const {
    simulation::Changes changes = recorded_changes(run_.trace, std::move(recorded_on));
    give_own_cores(run_.trace, changes);
    return changes;
  }

  std::optional<Time> replay(const Machine& machine, const Scalings& scalings = {}) const {
    simulation::Changes changes = on_own_cores(machine_);
    changes.scalings = compose(changes.scalings, scalings);
    return span_of(machine, changes);
  }

  std::optional<Time> span_of(const Machine& machine, const simulation::Changes& changes) const {
    const simulation::Outcome outcome = run_.engine.get<simulation::Replayer>().run(machine, changes);
    return outcome.stops.empty() && outcome.span() > 0 ? std::optional(outcome.span() - paused_)
                                                       : std::nullopt;
  }

  const Run& run_;
  std::vector<ThreadFinding> of_threads_;
  Time paused_ = time_between_windows(run_.trace);
  Machine machine_;
  std::optional<Time> baseline_, ideal_;
  std::vector<Cause> causes_;
  size_t next_cause_ = 0;
  bool has_balanced_all_ = false;
};

Table empty_gains_table() {
  Table table{"gains",
              "Predicted gains in run time",
              {{"finding", Unit::number, Field::never_in_text},
               {"kind"},
               {"fix"},
               {"gain_s", Unit::seconds},
               {"share", Unit::share},
               {"baseline_s", Unit::seconds, 2},
               {"predicted_s", Unit::seconds, 1},
               site_field,
               {"caller", Unit::function, 3}}};
  table.when_empty = "";
  return table;
}

void add_gains_of(size_t index, Finding& finding, const std::vector<FixGain>& gains, Time baseline,
                  Table& table) {
  const Cell caller = text_or_null(finding.caller);
  if (gains.empty())
    table.rows.push_back(
        {index, finding.kind, Cell(), Cell(), Cell(), seconds(baseline), Cell(), finding.site, caller});
  std::vector<std::string> clauses;
  for (const auto& [fix, condition, predicted] : gains) {
    const double gain = seconds(baseline - predicted);
    const double share = gain / seconds(baseline);
    table.rows.push_back(
        {index, finding.kind, fix, gain, share, seconds(baseline), seconds(predicted), finding.site, caller});
    clauses.push_back(gain > 0
                          ? fmt::format("{} ({}) if {}", show_seconds(gain), show_share(share), condition)
                          : fmt::format("none if {}", condition));
  }
  if (!gains.empty())
    finding.message += fmt::format(" Predicted gain in run time: {}.", show_list(clauses, "or"));
}

}  // namespace

Table predict_gains(const Run& run, std::vector<ThreadFinding> of_threads, Report& report) {
  Table table = empty_gains_table();
  if (!has_all_dependencies(run.trace)) {
    report.warnings.emplace_back("no gains are predicted, since the trace lacks some of the communication");
    return table;
  }
  GainPredictor predictor(run, std::move(of_threads));
  const std::optional<Time> baseline = predictor.baseline();
  const Time recorded = measured_span(run.trace).length() - time_between_windows(run.trace);
  if (!baseline || recorded == 0) {
    report.warnings.push_back("no gains are predicted, since the replay does not reach the end; see: " +
                              run.command_line("replay"));
    return table;
  }
  const bool is_crowded = crowded_share(run.trace).has_value();
  const double error = simulation::replay_error(*baseline, recorded);
  if (!is_crowded && std::abs(error) > simulation::trusted_error) {
    report.warnings.push_back(
        fmt::format("no gains are predicted, since the replay misses the recorded time by {:+.1f}%; see: {}",
                    100 * error, run.command_line("replay")));
    return table;
  }
  report.summary.push_back(fmt::format(
      "Gains are against a replay of the whole run, which takes {} {}.", show_seconds(seconds(*baseline)),
      is_crowded ? "with a core for each thread and no probes"
                 : fmt::format("({:+.1f}% from the recording)", 100 * error)));
  bool has_fix = false;
  size_t left = 8;  // each costs up to three replays
  for (size_t index = 0; index < report.findings.size() && left > 0; ++index) {
    Finding& finding = report.findings[index];
    if (finding.part_of || !finding.seconds) continue;
    const std::vector<FixGain> gains = predictor.gains_of(finding);
    add_gains_of(index, finding, gains, *baseline, table);
    has_fix |= !gains.empty();
    --left;
  }
  if (!table.rows.empty() && !has_fix) {
    table.in_text = false;
    report.summary.push_back("No finding has a fix that a replay can try by itself; to try your own, see: " +
                             run.command_line("replay"));
  }
  return table;
}

}  // namespace rankscope
