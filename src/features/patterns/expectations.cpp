// --expect: is a pattern there, unbroken, in each visit to a phase?
#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "features/common/describe.hpp"
#include "features/patterns/tables.hpp"

namespace rankscope::patterns {
namespace {

/// The visits that are checked. They come from the phase itself, since a selection joins those that meet.
struct Scope {
  std::optional<std::string> phase;  ///< without its range of visits
  Visits visits;
  int64_t first_number = 1;
};

Scope scope_of(const Engine& engine, const std::optional<std::string>& phase) {
  if (!phase) return {};
  Scope scope{phase, phase_intervals(engine, *phase)};
  const size_t colon = phase->rfind(':');
  if (colon == std::string::npos || std::isdigit(static_cast<unsigned char>((*phase)[colon + 1])) == 0)
    return scope;
  const auto is_whole_name = [&](const std::string& name) { return ("/" + name).ends_with("/" + *phase); };
  if (std::ranges::any_of(phase_names(engine), is_whole_name)) return scope;
  scope.phase = phase->substr(0, colon);
  scope.first_number = std::strtoll(&(*phase)[colon + 1], nullptr, 10);
  return scope;
}

struct Outcome {
  int64_t visits = 0;
  std::map<size_t, std::vector<int>> lacking;  ///< the ranks that lack it, by visit
  int64_t broken = 0;
};

/// A rank that never has the pattern takes no part in it, unless that is so for all.
Outcome check_visits(const Found& found, const std::vector<bool>& is_accepted, const Visits& visits) {
  const auto presence = map_ranks(found.run.trace, found.run.selection, [&](int rank, const Rank&) {
    std::vector<bool> is_present;
    for (const OpId event : found.graph.events_of(rank)) {
      const InstanceId owner = found.owner_of(rank, event);
      if (!owner.exists() || found.matches.instances[owner].broken ||
          !is_accepted[found.matches.instances[owner].placed])
        continue;
      const Time time = found.call_of(rank, event).enter;
      const auto after = std::ranges::upper_bound(visits[rank], time, {}, &Interval::begin);
      if (after == visits[rank].begin() || time > after[-1].end ||
          found.run.selection.overlap(rank, after[-1]) == 0)
        continue;
      is_present.resize(visits[rank].size());
      is_present[after - 1 - visits[rank].begin()] = true;
    }
    return is_present;
  });
  const bool is_anywhere = !std::ranges::all_of(presence, &std::vector<bool>::empty);
  Outcome outcome;
  std::vector<bool> is_checked(count_visits(visits));
  for (size_t at = 0; at < presence.size(); ++at) {
    const int rank = found.run.selection.ranks()[at];
    for (size_t visit = 0; visit < (is_anywhere ? presence[at].size() : visits[rank].size()); ++visit) {
      if (found.run.selection.overlap(rank, visits[rank][visit]) == 0) continue;
      is_checked[visit] = true;
      if (!is_anywhere || !presence[at][visit]) outcome.lacking[visit].push_back(rank);
    }
  }
  outcome.visits = std::count(is_checked.begin(), is_checked.end(), true);
  return outcome;
}

Outcome check(const Found& found, const Wanted& wanted, const Scope& scope) {
  std::vector<bool> is_accepted(found.matches.placed.size());
  int64_t whole = 0, broken = 0;
  for (size_t index = 0; index < is_accepted.size(); ++index) {
    is_accepted[index] = Matches::meets(found.matches.placed[index], wanted);
    for (const InstanceId id : found.series[index])
      if (is_accepted[index] && found.is_selected(id))
        ++(found.matches.instances[id].broken ? broken : whole);
  }
  Outcome outcome = scope.phase ? check_visits(found, is_accepted, scope.visits) : Outcome{.visits = 1};
  if (!scope.phase && whole == 0) outcome.lacking[0] = {};
  outcome.broken = broken;
  return outcome;
}

Finding describe(const std::string& pattern, const Scope& scope, const Outcome& outcome) {
  Finding finding{.kind = "unmet_expectation", .title = "Expected " + pattern};
  std::vector<std::string> faults;
  if (outcome.visits == 0) faults.emplace_back("cannot be checked, since no visit to the phase is selected");
  if (!outcome.lacking.empty() && !scope.phase) faults.emplace_back("has no whole instance");
  if (!outcome.lacking.empty() && scope.phase) {
    const auto& [visit, ranks] = *outcome.lacking.begin();
    const Interval when = scope.visits[ranks.front()][visit];
    faults.push_back(fmt::format("is absent from {} of {} to '{}' (first from visit {}, at {}, on {})",
                                 show_count(std::ssize(outcome.lacking)), show_count(outcome.visits, "visit"),
                                 *scope.phase, scope.first_number + visit, show_seconds(seconds(when.begin)),
                                 show_ranks(ranks)));
    finding.ranks = ranks;
    finding.start_s = seconds(when.begin);
    finding.end_s = seconds(when.end);
  }
  if (outcome.broken > 0) faults.push_back("is broken in " + show_count(outcome.broken, "instance"));
  finding.message = fmt::format("The pattern {}.", show_list(faults));
  return finding;
}

}  // namespace

void check_expectations(const Found& found, const Request& request, Report& report) {
  const Arguments& arguments = request.arguments;
  Table table{"expectations",
              "Expectations",
              {{"pattern"},
               {"met"},
               {"visits", Unit::count},
               {"absent", Unit::count},
               {"first_absent", Unit::number},
               {"broken", Unit::count}}};
  table.when_empty = "";
  const std::vector<std::string> names = arguments.all("expect");
  const Scope scope = names.empty() ? Scope() : scope_of(found.run.engine, arguments.text("phase"));
  for (size_t at = 0; at < names.size(); ++at) {
    Outcome outcome = check(found, found.plan.options.expected[at], scope);
    // Another expected pattern may have taken its messages.
    if (names.size() > 1 && !outcome.lacking.empty()) {
      const Found alone(found.run, request, false, at);
      outcome = check(alone, alone.plan.options.expected[at], scope);
    }
    const bool met = outcome.visits > 0 && outcome.lacking.empty() && outcome.broken == 0;
    std::optional<int64_t> first_absent;
    if (!outcome.lacking.empty()) first_absent = scope.first_number + outcome.lacking.begin()->first;
    table.rows.push_back(
        {names[at], met, outcome.visits, std::ssize(outcome.lacking), first_absent, outcome.broken});
    if (met) continue;
    report.check_failed = true;
    report.findings.push_back(describe(names[at], scope, outcome));
  }
  report.tables.push_back(std::move(table));
}

}  // namespace rankscope::patterns
