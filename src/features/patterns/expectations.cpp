#include "features/patterns/expectations.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "features/common/describe.hpp"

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

/// Which `Placed` meet an expectation.
using Accepted = std::vector<bool>;

enum class Presence : uint8_t { not_selected, absent, present };

std::vector<Presence> presence_on(const Found& found, const Accepted& accepted, int rank,
                                  const std::vector<Interval>& visits) {
  std::vector<Presence> presence;
  presence.reserve(visits.size());
  for (const Interval visit : visits) {
    const bool is_selected = found.run.selection.overlap(rank, visit) > 0;
    presence.push_back(is_selected ? Presence::absent : Presence::not_selected);
  }
  for (const OpId event : found.graph.events[rank]) {
    const InstanceId owner = found.owner_of(rank, event);
    if (!owner.exists()) continue;
    if (const Instance& instance = found.matches.instances[owner];
        instance.broken || !accepted[instance.placed])
      continue;
    const Time time = found.call_of(rank, event).enter;
    const size_t after = std::ranges::upper_bound(visits, time, {}, &Interval::begin) - visits.begin();
    if (after > 0 && time <= visits[after - 1].end && presence[after - 1] == Presence::absent)
      presence[after - 1] = Presence::present;
  }
  return presence;
}

struct Outcome {
  int64_t visits = 0;
  int64_t absent = 0;
  std::optional<int64_t> first_absent;
  std::vector<int> lacking;  ///< the ranks that lack it in that visit
  Interval when;
  int64_t broken = 0;
};

Outcome check_visits(const Found& found, const Accepted& accepted, const Scope& scope) {
  const std::vector<int>& ranks = found.run.selection.ranks();
  auto by_rank = map_ranks(found.run.trace, found.run.selection, [&](int number, const Rank&) {
    return presence_on(found, accepted, number, scope.visits[number]);
  });
  // A rank that never has the pattern takes no part in it, unless that is so for all.
  const auto takes_part = [](const auto& visits) {
    return std::ranges::count(visits, Presence::present) > 0;
  };
  if (std::ranges::any_of(by_rank, takes_part))
    for (std::vector<Presence>& visits : by_rank)
      if (!takes_part(visits)) visits.clear();
  Outcome outcome;
  for (size_t visit = 0, count = count_visits(scope.visits); visit < count; ++visit) {
    bool is_selected = false;
    std::vector<int> lacking;
    for (size_t at = 0; at < ranks.size(); ++at) {
      const Presence presence = visit < by_rank[at].size() ? by_rank[at][visit] : Presence::not_selected;
      is_selected |= presence != Presence::not_selected;
      if (presence == Presence::absent) lacking.push_back(ranks[at]);
    }
    if (is_selected) ++outcome.visits;
    if (lacking.empty() || ++outcome.absent > 1) continue;
    outcome.first_absent = scope.first_number + static_cast<int64_t>(visit);
    outcome.when = scope.visits[lacking.front()][visit];
    outcome.lacking = std::move(lacking);
  }
  return outcome;
}

Outcome check_selection(const Found& found, const Accepted& accepted) {
  for (InstanceId id(0); id < found.matches.instances.size(); ++id)
    if (accepted[found.matches.instances[id].placed] && found.is_whole_and_selected(id)) return {.visits = 1};
  return {.visits = 1, .absent = 1, .first_absent = 1};
}

Outcome check(const Found& found, const Wanted& wanted, const Scope& scope) {
  Accepted accepted;
  for (const Placed& placed : found.matches.placed)
    accepted.push_back(placed.pattern == wanted.pattern &&
                       wanted.accepts(static_cast<int>(placed.ranks.size()), placed.parameters));
  Outcome outcome = scope.phase ? check_visits(found, accepted, scope) : check_selection(found, accepted);
  std::set<uint32_t> broken;
  for (const Break& fault : found.matches.breaks)
    if (accepted[found.matches.instances[fault.instance].placed] && found.is_selected(fault.instance))
      broken.insert(fault.instance);
  outcome.broken = std::ssize(broken);
  return outcome;
}

Finding describe(const std::string& pattern, const Scope& scope, const Outcome& outcome) {
  Finding finding{.kind = "unmet_expectation", .title = "Expected " + pattern, .ranks = outcome.lacking};
  std::vector<std::string> faults;
  if (outcome.visits == 0) faults.emplace_back("cannot be checked, since no visit to the phase is selected");
  if (outcome.absent > 0 && !scope.phase) faults.emplace_back("has no whole instance");
  if (scope.phase && outcome.first_absent) {
    faults.push_back(fmt::format("is absent from {} of {} to '{}' (first from visit {}, at {}, on {})",
                                 show_count(outcome.absent), show_count(outcome.visits, "visit"),
                                 *scope.phase, *outcome.first_absent,
                                 show_seconds(seconds(outcome.when.begin)), show_ranks(outcome.lacking)));
    finding.start_s = seconds(outcome.when.begin);
    finding.end_s = seconds(outcome.when.end);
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
    if (names.size() > 1 && outcome.absent > 0) {
      const Found alone(found.run, request, at);
      outcome = check(alone, alone.plan.options.expected[at], scope);
    }
    const bool met = outcome.visits > 0 && outcome.absent == 0 && outcome.broken == 0;
    table.rows.push_back(
        {names[at], met, outcome.visits, outcome.absent, outcome.first_absent, outcome.broken});
    if (met) continue;
    report.check_failed = true;
    report.findings.push_back(describe(names[at], scope, outcome));
  }
  report.tables.push_back(std::move(table));
}

}  // namespace rankscope::patterns
