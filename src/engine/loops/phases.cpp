#include "engine/loops/phases.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {
namespace {

/// Visits that overlap, as on two threads or in a recursion, become one. Those that only meet stay two.
void make_disjoint(std::vector<Interval>& intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
    std::ranges::stable_sort(intervals, {}, &Interval::begin);
  size_t kept = 0;
  for (const Interval interval : intervals) {
    if (kept > 0 && interval.begin < intervals[kept - 1].end)
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, interval.end);
    else
      intervals[kept++] = interval;
  }
  intervals.resize(kept);
}

/// By phase.
std::vector<Visits> marked_visits(const Trace& trace) {
  std::vector<Visits> all(trace.phases.size(), Visits(trace.ranks.size()));
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    for (const PhaseVisit& visit : trace.ranks[rank].phases) all[visit.phase][rank].push_back(visit.interval);
  for (Visits& visits : all) std::ranges::for_each(visits, make_disjoint);
  return all;
}

/// Empty if no marked phase has that name.
Visits visits_of_phase(const Trace& trace, const std::string& name) {
  std::vector<bool> wanted(trace.phases.size());
  for (size_t id = 0; id < wanted.size(); ++id)
    wanted[id] = ("/" + phase_path(trace, PhaseId(id))).ends_with("/" + name);
  if (std::ranges::count(wanted, true) == 0) return {};
  Visits visits(trace.ranks.size());
  for (size_t rank = 0; rank < visits.size(); ++rank) {
    for (const PhaseVisit& visit : trace.ranks[rank].phases)
      if (wanted[visit.phase]) visits[rank].push_back(visit.interval);
    make_disjoint(visits[rank]);
  }
  return visits;
}

Visits visits_of_region(const Trace& trace, const std::string& name) {
  std::vector<bool> wanted;
  wanted.reserve(trace.functions.size());
  for (const Function& function : trace.functions)
    wanted.push_back(!is_mpi(function.kind) &&
                     (function.name == name || short_function(function.name) == name));
  if (std::ranges::count(wanted, true) == 0) return {};
  return share_out(trace.ranks.size(), [&](size_t rank) {
    std::vector<Interval> intervals;
    for (const Call& call : trace.ranks[rank].calls)
      if (wanted[trace.sites[call.site].function]) intervals.push_back({call.enter, call.leave});
    make_disjoint(intervals);
    return intervals;
  });
}

std::vector<NamedVisits> parts_of_run(const Trace& trace, const Visits& iterations) {
  if (iterations.empty()) return {};
  Visits setup(iterations.size());
  Visits finish(iterations.size());
  for (size_t rank = 0; rank < iterations.size(); ++rank) {
    if (iterations[rank].empty()) continue;
    const Time end = iterations[rank].back().end;
    setup[rank] = {{0, iterations[rank].front().begin}};
    finish[rank] = {{end, std::max(end, trace.duration + 1)}};
  }
  std::vector<NamedVisits> parts = {
      {"setup", std::move(setup)}, {"iteration"}, {"finish", std::move(finish)}};
  parts[1].visits = iterations;  // the list above is copied
  return parts;
}

/// Empty if the name is unknown.
Visits visits_of(const Engine& engine, const std::string& name) {
  const Trace& trace = engine.trace;
  if (Visits visits = visits_of_phase(trace, name); !visits.empty()) return visits;
  if (Visits visits = visits_of_region(trace, name); !visits.empty()) return visits;
  if (name != "setup" && name != "iteration" && name != "finish") return {};
  for (NamedVisits& part : parts_of_run(trace, engine.get<Iterations>().visits))
    if (part.name == name) return std::move(part.visits);
  throw Error("--phase: there is no '{}', since no phase or call repeats throughout this run", name);
}

[[noreturn]] void refuse(const Engine& engine, const std::string& name) {
  const Trace& trace = engine.trace;
  constexpr size_t most_shown = 12;
  std::vector<std::string> names = phase_names(engine);
  if (names.empty()) throw Error("--phase: unknown phase '{}'; this trace has no phases or iterations", name);
  std::vector<std::string> spellings = names;
  for (const Phase& phase : trace.phases) spellings.push_back(phase.name);
  if (const size_t count = names.size(); count > most_shown) {
    names.resize(most_shown - 1);
    names.push_back(fmt::format("{} more", count - names.size()));
  }
  throw Error("--phase: unknown phase '{}' (there are {}){}", name, show_list(names),
              suggestion(name, spellings));
}

Loop loop_named(const Engine& engine) {
  const Trace& trace = engine.trace;
  const std::string& name = engine.loop;
  if (name.find_first_not_of("0123456789") == std::string::npos) {
    const std::vector<Loop>& loops = engine.get<Loops>().all;
    if (loops.empty()) throw Error("--iteration: no loop was found in this run");
    return loops[parse_integer(name, "--iteration", 1, std::ssize(loops)) - 1];
  }
  const bool is_line = std::isdigit(static_cast<unsigned char>(name[name.rfind(':') + 1])) != 0;
  const std::vector<bool> wanted = is_line ? sites_at(trace, name) : sites_of_function(trace, name);
  if (auto loop = find_loop_around(trace, wanted, is_line ? "" : name)) return std::move(*loop);
  if (std::ranges::count(wanted, true) > 0) throw Error("--iteration: the calls of '{}' do not repeat", name);
  throw Error(
      "--iteration: '{}' holds no loop or MPI call of its own; the tables loops and sites of 'profile' list "
      "the functions and lines that do",
      name);
}

/// `range` is "5" or "10-20".
void pick(Visits& visits, const std::string& name, std::string_view range) {
  const size_t count = count_visits(visits);
  const std::string what = fmt::format("--phase: the visits of '{}'", name);
  const size_t dash = range.find('-');
  const int64_t first = parse_integer(range.substr(0, dash), what, 1, static_cast<int64_t>(count));
  const int64_t last = dash == std::string_view::npos
                           ? first
                           : parse_integer(range.substr(dash + 1), what, first, static_cast<int64_t>(count));
  for (std::vector<Interval>& intervals : visits) {
    intervals.resize(std::min(std::ssize(intervals), last));
    intervals.erase(intervals.begin(), intervals.begin() + std::min(std::ssize(intervals), first - 1));
  }
}

}  // namespace

std::string phase_path(const Trace& trace, PhaseId phase) {
  std::string path = trace.phases[phase].name;
  while ((phase = trace.phases[phase].parent).exists()) path.insert(0, trace.phases[phase].name + "/");
  return path;
}

size_t count_visits(const Visits& visits) {
  size_t count = 0;
  for (const auto& intervals : visits) count = std::max(count, intervals.size());
  return count;
}

Iterations::Iterations(const Engine& engine) {
  const Trace& trace = engine.trace;
  if (!engine.loop.empty()) {
    loop = loop_named(engine);
    visits = std::move(loop.trips);
    return;
  }
  if (visits = visits_of_region(trace, step_name); !visits.empty()) return;
  double longest_time = 0;
  for (Visits& marked : marked_visits(trace)) {
    double time = 0;
    for (const auto& intervals : marked)
      for (const Interval interval : intervals) time += seconds(interval.length());
    if (count_visits(marked) < 2 || time <= longest_time) continue;
    longest_time = time;
    visits = std::move(marked);
  }
  if (!visits.empty()) return;
  for (Loop& outermost : find_loops(trace, 1)) loop = std::move(outermost);
  visits = std::move(loop.trips);
}

std::vector<NamedVisits> all_phases(const Engine& engine) {
  const Trace& trace = engine.trace;
  std::vector<NamedVisits> all;
  for (Visits& visits : marked_visits(trace))
    all.push_back({phase_path(trace, PhaseId(all.size())), std::move(visits)});
  for (NamedVisits& part : parts_of_run(trace, engine.get<Iterations>().visits))
    if (std::ranges::count(trace.phases, part.name, &Phase::name) == 0 &&
        std::ranges::count(trace.functions, part.name, &Function::name) == 0)
      all.push_back(std::move(part));
  return all;
}

std::vector<std::string> phase_names(const Engine& engine) {
  const Trace& trace = engine.trace;
  std::vector<std::string> names;
  for (const NamedVisits& phase : all_phases(engine)) names.push_back(phase.name);
  std::vector<std::string> regions;
  for (const Function& function : trace.functions)
    if (function.paradigm == Paradigm::user && function.construct == Construct::none &&
        std::ranges::count(names, function.name) == 0)
      regions.push_back(function.name);
  names.insert(names.begin() + std::ssize(trace.phases), regions.begin(), regions.end());
  return names;
}

std::vector<std::vector<Interval>> phase_intervals(const Engine& engine, const std::string& name) {
  if (Visits visits = visits_of(engine, name); !visits.empty()) return visits;
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos || std::isdigit(static_cast<unsigned char>(name[colon + 1])) == 0)
    refuse(engine, name);
  const std::string stem = name.substr(0, colon);
  Visits visits = visits_of(engine, stem);
  if (visits.empty()) refuse(engine, stem);
  pick(visits, stem, std::string_view(name).substr(colon + 1));
  return visits;
}

}  // namespace rankscope
