#include "features/replay/predictor.hpp"

#include <cmath>

#include "base/error.hpp"
#include "engine/replay/scalings.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope {
namespace {

struct SameMoment {
  Time recorded, simulated;
};

/// The ends of `span`, and of each call of the main thread between them.
std::vector<SameMoment> same_moments(const Rank& rank, int number, Interval span,
                                     const simulation::Outcome& outcome) {
  std::vector<SameMoment> moments{{span.begin, outcome.start}};
  const auto add = [&](Time recorded, Time simulated) {
    if (simulated >= 0 && recorded >= moments.back().recorded && recorded <= span.end)
      moments.push_back({recorded, std::min(simulated, outcome.ends[number])});
  };
  for (const Call& call : rank.calls_of(rank.threads.front())) {
    const Interval simulated = outcome.calls[number][call.id];
    add(call.enter, simulated.begin);
    add(call.leave, simulated.end);
  }
  add(span.end, outcome.ends[number]);
  return moments;
}

/// Between two known moments, time is shared out as the changed computation is. A call that took no recorded
/// time lies after the moment at which it was made.
double simulated_moment(const std::vector<SameMoment>& moments, const Scalings& scalings, int rank,
                        Time time) {
  if (time >= moments.back().recorded) return static_cast<double>(moments.back().simulated);
  const auto after = std::ranges::lower_bound(moments, time, {}, &SameMoment::recorded);
  if (after->recorded == time) return static_cast<double>(after->simulated);
  const SameMoment before = *std::prev(after);
  const auto work_until = [&](Time end) {
    double work = 0;
    for_each_scaled_part(scalings, rank, {before.recorded, end},
                         [&](Interval part, double factor) { work += seconds(part.length()) * factor; });
    return work;
  };
  return std::lerp(static_cast<double>(before.simulated), static_cast<double>(after->simulated),
                   work_until(time) / work_until(after->recorded));
}

/// How far a replay can take the rank: no further than into a call that never returned.
Time replayable_end(const Trace& trace, const Rank& rank, Interval span) {
  if (rank.threads.empty()) return span.begin;
  Time end = active_span(trace, rank, span).end;
  for (const Call& call : rank.calls_of(rank.threads.front()))
    if (call.is(Call::open) && trace.is_mpi_call(call)) end = std::min(end, call.enter);
  return std::max(end, span.begin);
}

}  // namespace

Predictor::Predictor(const Request& request)
    : run_(request.run()),
      replayer_(run_.engine.get<simulation::Replayer>()),
      is_filtered_(std::ranges::any_of(std::array{"ranks", "from", "to", "phase"},
                                       [&](const char* name) { return request.arguments.has(name); }) ||
                   (run_.trace.is_excerpt && std::ranges::any_of(run_.trace.ranks, [](const Rank& rank) {
                      return !rank.pauses.empty();
                    }))) {
  const Interval span = measured_span(run_.trace);
  for (const Rank& rank : run_.trace.ranks) {
    spans_.push_back({span.begin, replayable_end(run_.trace, rank, span)});
    recorded_ = std::max(recorded_, spans_.back().length());
  }
  is_cut_short_ = recorded_ < span.length();
  if (!is_filtered_) return;
  recorded_ = 0;
  for (const int rank : run_.selection.ranks())
    recorded_ = std::max(recorded_, run_.selection.overlap(rank, spans_[rank]));
  if (recorded_ == 0)
    throw Error("{}: the filters select no time between MPI_Init and MPI_Finalize, which is what is replayed",
                run_.name);
}

ReplayedTime Predictor::replay(const simulation::Machine& machine, const simulation::Changes& changes) const {
  if (!is_filtered_) {
    simulation::Outcome outcome = replayer_.run(machine, changes);
    return {outcome.span(), std::move(outcome)};
  }
  simulation::Changes timed = changes;
  timed.keeps_times = true;
  ReplayedTime result{0, replayer_.run(machine, timed)};
  for (const int rank : run_.selection.ranks()) {
    if (spans_[rank].length() == 0) continue;
    const auto moments = same_moments(run_.trace.ranks[rank], rank, spans_[rank], result.outcome);
    double total = 0;
    run_.selection.for_each_part(rank, spans_[rank], [&](Interval part) {
      if (part.length() == 0) return;
      total += simulated_moment(moments, changes.scalings, rank, part.end) -
               simulated_moment(moments, changes.scalings, rank, part.begin);
    });
    result.time = std::max<Time>(result.time, std::llround(total));
  }
  result.outcome.calls = {};
  return result;
}

}  // namespace rankscope
