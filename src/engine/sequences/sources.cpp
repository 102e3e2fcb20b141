#include "engine/sequences/sources.hpp"

#include <map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/waits/wait_states.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {
namespace {

using sequences::Sequence;
using sequences::StateId;
using sequences::Visit;

constexpr StateId computing_state{0}, communicating_state{1}, io_state{2}, other_state{3};
constexpr size_t first_wait_state = 4;

/// Makes a sequence of nested intervals, given in the order of their beginnings: the innermost is the state.
class InnermostState {
 public:
  InnermostState(Interval span, StateId outermost) : now_(span.begin) {
    open_.push_back({std::max(span.begin, span.end), outermost});
  }

  void enter(Interval interval, StateId state) {
    advance(interval.begin);
    if (const Time end = std::min(interval.end, open_.back().end); end > now_) open_.push_back({end, state});
  }

  Sequence finish() {
    sequence_.end = open_.front().end;
    advance(sequence_.end);
    return std::move(sequence_);
  }

 private:
  struct Open {
    Time end;
    StateId state;
  };

  void advance(Time time) {
    for (;; open_.pop_back()) {
      if (const Time until = std::min(time, open_.back().end); until > now_)
        sequence_.add(std::exchange(now_, until), open_.back().state);
      if (open_.size() == 1 || open_.back().end > time) return;
    }
  }

  Sequence sequence_;
  std::vector<Open> open_;
  Time now_;
};

/// Appends what `from` does in `part`, which lies within it and lasts some time.
void append_part(const Sequence& from, Interval part, Sequence& to) {
  const Visit* visit = std::ranges::lower_bound(from.visits, part.begin, {}, &Visit::begin);
  if (visit == from.visits.end() || visit->begin > part.begin) --visit;
  for (; visit != from.visits.end() && visit->begin < part.end; ++visit)
    to.add(std::max(visit->begin, part.begin), visit->state);
  to.end = part.end;
}

/// A row of folded polls does not say when it polled, so that time is put at its end.
Interval busy_interval(const Rank& rank, const Call& call) {
  return {call.leave - rank.busy_part(call, call.leave - call.enter), call.leave};
}

/// Where the source says itself when a rank computed, that holds.
Sequence with_running(const Sequence& calls, const Rank& rank, Interval span) {
  Sequence merged;
  Time now = span.begin;
  for (const Interval whole : rank.running) {
    const Interval running = whole.within({now, span.end});
    if (running.length() == 0) continue;
    if (running.begin > now) append_part(calls, {now, running.begin}, merged);
    merged.add(running.begin, computing_state);
    now = running.end;
  }
  if (span.end > now) append_part(calls, {now, span.end}, merged);
  merged.end = span.end;
  return merged;
}

StateId activity_in(FunctionClass kind) {
  if (kind == FunctionClass::init || kind == FunctionClass::finalize || !is_mpi(kind)) return other_state;
  return kind == FunctionClass::io ? io_state : communicating_state;
}

/// The main thread's I/O outside MPI, latest first. Folded calls do not say when each was made, so their time
/// is put at their end, or before that of other calls which ended later.
std::vector<Interval> io_intervals(const Rank& rank) {
  const resources::IoCalls calls(rank);
  std::vector<Interval> intervals;
  for (size_t index = 0; index < calls.size(); ++index)
    if (const Time end = calls.interval(index).end;
        calls[index].thread == 0 && !calls[index].mpi_call.exists())
      intervals.push_back({end - calls[index].busy, end});
  std::ranges::sort(intervals, std::greater(), &Interval::end);
  for (size_t index = 1; index < intervals.size(); ++index) {
    const Time end = std::min(intervals[index].end, intervals[index - 1].begin);
    intervals[index] = {end - intervals[index].length(), end};
  }
  return intervals;
}

Sequence activity_sequence(const Trace& trace, const Rank& rank, std::span<const Wait> waits, Interval span) {
  InnermostState states(span, trace.has_states ? other_state : computing_state);
  auto wait = waits.begin();
  std::vector<Interval> io = io_intervals(rank);
  const auto enter_io_before = [&](Time time) {
    for (; !io.empty() && io.back().begin < time; io.pop_back()) {
      states.enter({io.back().begin, std::min(io.back().end, time)}, io_state);
      if (io.back().end <= time) continue;
      io.back().begin = time;
      return;
    }
  };
  for (const Call& call : rank.main_calls()) {
    if (!trace.is_mpi_call(call) && !is_device_runtime(trace.role_of(call))) continue;
    const Interval busy = busy_interval(rank, call);
    if (!call.is(Call::within_mpi)) {
      enter_io_before(busy.begin);
      states.enter(busy, activity_in(trace.function_of(call.site).kind));
      if (!io.empty()) io.back().begin = std::max(io.back().begin, busy.end);
    }
    const auto moved = [&](Time time) { return busy.begin + rank.busy_part(call, time - call.enter); };
    for (; wait != waits.end() && wait->call <= call.id; ++wait)
      if (wait->call == call.id)
        states.enter({moved(wait->interval.begin), moved(wait->interval.end)},
                     StateId(first_wait_state + static_cast<size_t>(wait->kind)));
  }
  enter_io_before(span.end);
  return trace.has_states ? with_running(states.finish(), rank, span) : states.finish();
}

Sequence function_sequence(const Trace& trace, const Rank& rank, Interval span) {
  InnermostState states(span, StateId(trace.functions.size()));
  for (const Call& call : rank.main_calls())
    states.enter(busy_interval(rank, call), StateId(trace.sites[call.site].function));
  return states.finish();
}

/// Each place that calls MPI is a state, and so is the work that leads up to it. With one state for all
/// work, the chain would forget there where it came from.
struct SiteStates {
  explicit SiteStates(const Trace& trace) {
    const bool has_mpi = std::ranges::any_of(trace.functions, is_mpi, &Function::kind);
    std::map<std::string, StateId> ids;
    for (const Site& site : trace.sites) {
      const Function& function = trace.functions[site.function];
      const Location& location = trace.locations[site.location];
      const auto place = location.site();
      const std::string name =
          function.name + (place                     ? " at " + short_site(*place)
                           : location.caller.empty() ? ""
                                                     : " in " + short_function(location.caller));
      if (has_mpi && !is_mpi(function.kind)) {
        of_site.emplace_back();
        continue;
      }
      const auto [entry, is_new] = ids.try_emplace(name, StateId(states.size()));
      if (is_new) states.insert(states.end(), {{name}, {"before " + name}});
      of_site.push_back(entry->second);
    }
  }

  std::vector<sequences::State> states{{"after the last call"}};
  std::vector<StateId> of_site;  ///< the work before it is the next state
};

/// Work that takes no time is a visit too, or the order would seem to vary.
Sequence site_sequence(const SiteStates& sites, const Rank& rank, Interval span) {
  Sequence sequence{.end = std::max(span.begin, span.end)};
  Time now = span.begin;
  std::optional<Call> last;
  const auto add_last = [&] {
    const Interval busy = busy_interval(rank, *last).within({now, span.end});
    const StateId state = sites.of_site[last->site];
    sequence.add(now, StateId(state + size_t{1}));
    sequence.add(std::max(now, busy.begin), state);
    now = std::max({now, busy.begin, busy.end});
  };
  for (const Call& call : rank.main_calls()) {
    const bool is_inside = call.enter < span.end && call.leave > span.begin;
    if (!is_inside || !sites.of_site[call.site].exists() || call.is(Call::within_mpi)) continue;
    if (last && last->leave <= call.enter) add_last();  // else it holds this call
    last = call;
  }
  if (last) add_last();
  if (now < span.end) sequence.add(now, StateId(0));
  return sequence;
}

Sequence marked_phase_sequence(const Trace& trace, const Rank& rank, Interval span) {
  InnermostState states(span, StateId(trace.phases.size()));
  for (const PhaseVisit& visit : rank.phases)
    if (visit.thread == 0) states.enter(visit.interval, StateId(visit.phase));
  return states.finish();
}

/// `parts` follow one another: setup, iteration and finish.
Sequence run_part_sequence(const std::vector<NamedVisits>& parts, int rank, Interval span) {
  InnermostState states(span, StateId(parts.size()));
  for (size_t part = 0; part < parts.size(); ++part)
    for (const Interval visit : parts[part].visits[rank]) states.enter(visit, StateId(part));
  return states.finish();
}

std::vector<sequences::State> source_states(const Trace& trace, const std::string& by,
                                            const std::vector<NamedVisits>& parts) {
  std::vector<sequences::State> states;
  if (by == "activity") {
    states = {{"computing"}, {"communicating"}, {"io"}, {"other"}};
    for (size_t kind = 0; kind < wait_kind_count; ++kind)
      states.push_back({name_of(static_cast<WaitKind>(kind))});
  } else if (by == "function") {
    for (const Function& function : trace.functions) states.push_back({function.name});
    states.push_back({"no_function"});
  } else {
    for (size_t id = 0; id < trace.phases.size(); ++id) states.push_back({phase_path(trace, PhaseId(id))});
    for (const NamedVisits& part : parts) states.push_back({part.name});
    states.push_back({"no_phase"});
  }
  return states;
}

}  // namespace

std::vector<std::string> built_in_sources(const Engine& engine) {
  const Trace& trace = engine.trace;
  std::vector<std::string> sources;
  if (trace.has_states || !trace.functions.empty()) sources = {"activity", "function", "site"};
  if (!trace.phases.empty() || !engine.get<Iterations>().visits.empty()) sources.emplace_back("phase");
  return sources;
}

sequences::Sequences rank_sequences(const Engine& engine, const Selection& selection, const std::string& by) {
  const Trace& trace = engine.trace;
  std::vector<NamedVisits> parts;
  if (by == "phase" && trace.phases.empty()) {
    parts = all_phases(engine);
    if (parts.empty()) throw Error("--by phase: this trace has no phases or iterations");
  }
  const Interval measured = measured_span(trace);
  const auto sites = by == "site" ? std::optional(SiteStates(trace)) : std::nullopt;
  const auto follow = [&](int number, const Rank& rank) {
    if (rank.ending == Ending::missing) return Sequence();
    const Interval span = active_span(trace, rank, measured);
    if (by == "activity") return activity_sequence(trace, rank, engine.get<Waits>().of(number), span);
    if (by == "function") return function_sequence(trace, rank, span);
    if (sites) return site_sequence(*sites, rank, span);
    return parts.empty() ? marked_phase_sequence(trace, rank, span) : run_part_sequence(parts, number, span);
  };
  return {sites ? sites->states : source_states(trace, by, parts),
          map_ranks(trace, selection, [&](int number, const Rank& rank) {
            Sequence sequence = follow(number, rank);
            sequence.entity = fmt::format("rank {}", number);
            return sequence;
          })};
}

void keep_selected(Sequence& sequence, const Selection& selection, int rank) {
  if (sequence.visits.empty()) return;
  const Interval span{sequence.visits[0].begin, sequence.end};
  if (selection.contains(rank, span.begin) && selection.overlap(rank, span) == span.length()) return;
  Sequence kept{.entity = sequence.entity};
  selection.for_each_part(rank, span, [&](Interval part) {
    if (part.length() == 0) return;
    if (part.begin > kept.end) kept.add(kept.end, StateId());
    append_part(sequence, part, kept);
  });
  while (!kept.visits.empty() && !kept.visits.back().state.exists()) {
    kept.end = kept.visits.back().begin;
    kept.visits.resize(kept.visits.size() - 1);
  }
  sequence = std::move(kept);
}

}  // namespace rankscope
