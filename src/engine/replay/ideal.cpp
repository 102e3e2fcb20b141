#include "engine/replay/ideal.hpp"

#include "base/sharing.hpp"
#include "engine/by_rank.hpp"
#include "engine/replay/replay.hpp"

namespace rankscope {
namespace {

/// The time that the selected part of a rank's run takes in the replay. Of a call that is partly selected,
/// the same part counts.
double replayed_seconds(const Trace& trace, const Selection& selection, const simulation::Outcome& outcome,
                        int number, Interval span) {
  const Rank& rank = trace.ranks[number];
  if (rank.threads.empty()) return 0;
  const Interval active = active_span(trace, rank, span);
  double total = seconds(useful_time(trace, selection, number, active) +
                         selection.overlap(number, {span.begin, active.begin}));
  const auto add = [&](Interval recorded, Time replayed) {
    recorded.end = std::max(recorded.end, recorded.begin + 1);
    total += seconds(replayed) * seconds(selection.overlap(number, recorded)) / seconds(recorded.length());
  };
  for (const Call& call : rank.calls_of(rank.threads.front())) {
    // On the ideal network failed polls cost nothing, and the work between them is counted above.
    if (call.enter >= active.begin && call.leave <= active.end && !call.is(Call::folded))
      add({call.enter, call.leave}, outcome.calls[number][call.id].length());
  }
  add({std::min(active.end, span.end - 1), span.end}, outcome.start + outcome.span() - outcome.ends[number]);
  return total;
}

/// As in POP's figures, which come from Dimemas, a send of 32 KiB or more waits for its receive. If the run
/// could not have been as fast as it was that way, its MPI did not make such sends wait.
constexpr int64_t usual_eager_limit = (32 << 10) - 1;

double ideal_seconds_of_part(const Engine& engine, const Selection& selection, bool free_files) {
  const Trace& trace = engine.trace;
  const Interval span = measured_span(trace);
  const auto replay = [&](int64_t eager_limit) {
    return engine.get<simulation::Replayer>().run(simulation::IdealRun{eager_limit}.machine(),
                                                  {.free_files = free_files, .keeps_times = true});
  };
  simulation::Outcome outcome = replay(usual_eager_limit);
  if (!outcome.stops.empty() || outcome.span() > span.length()) outcome = replay(INT64_MAX);
  if (!outcome.stops.empty()) return 0;
  return std::ranges::max(map_ranks(trace, selection, [&](int number, const Rank&) {
    return replayed_seconds(trace, selection, outcome, number, span);
  }));
}

/// 0 if the replay stops early.
double ideal_seconds(const Engine& engine, const Selection& selection, const Efficiency& efficiency,
                     bool free_files) {
  if (efficiency.span != measured_span(engine.trace).length())
    return from_leader([&] { return ideal_seconds_of_part(engine, selection, free_files); });
  const auto replay = [&](int64_t eager_limit) {
    return engine.get<simulation::Replayer>().run_in_stretches({eager_limit, free_files}, spmd::size()).span;
  };
  const std::optional<Time> span = replay(usual_eager_limit);
  return seconds(span && *span <= efficiency.span ? *span : replay(INT64_MAX).value_or(0));
}

}  // namespace

bool has_all_dependencies(const Trace& trace) {
  const auto has_ops = [](const Rank& rank) { return !rank.ops.empty(); };
  const auto is_lost = [](const Rank& rank) {
    return rank.ending == Ending::missing || rank.ending == Ending::cut_off;
  };
  // Paraver's traces always count as having gaps, but they hold every message and collective.
  return (!trace.has_gaps || trace.has_states) && !trace.hides_waits() &&
         std::ranges::none_of(trace.ranks, is_lost) &&
         (trace.ranks.size() == 1 || std::ranges::any_of(trace.ranks, has_ops));
}

void add_serialisation_and_transfer(const Engine& engine, const Selection& selection,
                                    Efficiency& efficiency) {
  if (!efficiency.load_balance || !has_all_dependencies(engine.trace)) return;
  // The replay below keeps the time of probes, which the other factors leave out.
  if (seconds(efficiency.most_useful) <
      0.999 * efficiency.communication.value_or(0) * seconds(efficiency.span))
    return;
  const double ideal = ideal_seconds(engine, selection, efficiency, false);
  const double recorded = seconds(efficiency.span);
  constexpr double rounding = 1e-3;
  if (ideal <= 0 || ideal > recorded * (1 + rounding)) return;
  const double with_files = std::min(ideal, recorded);
  const double without_files =
      std::ranges::count(engine.trace.functions, FunctionClass::io, &Function::kind) == 0
          ? with_files
          : std::min(with_files, ideal_seconds(engine, selection, efficiency, true));
  if (without_files <= 0) return;
  efficiency.serialisation = seconds(efficiency.most_useful) / without_files;
  efficiency.mpi_io = without_files / with_files;
  efficiency.transfer = with_files / recorded;
}

}  // namespace rankscope
