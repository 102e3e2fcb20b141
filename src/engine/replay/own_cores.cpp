#include "engine/replay/own_cores.hpp"

#include "engine/replay/scalings.hpp"
#include "engine/time/efficiency.hpp"
#include "trace/model/core_losses.hpp"

namespace rankscope {
namespace {

/// Of a thread that makes no MPI call only the total is known, which is spread over the whole run.
Scalings on_core_scalings(const Trace& trace) {
  constexpr double least = 1e-4;  // so that each moment of the recording still has its own in the replay
  Scalings rows = scalings_by_thread(trace);
  for (size_t number = 0; number < trace.ranks.size(); ++number) {
    const Rank& rank = trace.ranks[number];
    const resources::CoreLosses losses(rank);
    for (size_t row = 0; row < losses.size(); ++row)
      rows[row_of_thread(trace, number, losses[row].thread)].push_back(
          {losses.interval(row), std::max(least, 1.0 - losses[row].share)});
    for (size_t thread = 0; thread < rank.threads.size(); ++thread)
      if (auto& row = rows[row_of_thread(trace, number, thread)];
          row.empty() && rank.is_working(thread) && rank.threads[thread].descheduled > 0)
        row.push_back({{0, trace.duration}, std::max(least, 1 - rank.threads[thread].descheduled)});
  }
  return std::ranges::all_of(rows, [](const auto& row) { return row.empty(); }) ? Scalings() : rows;
}

}  // namespace

void give_own_cores(const Trace& trace, simulation::Changes& changes) {
  changes.scalings = changes.on_core = on_core_scalings(trace);
}

std::optional<double> crowded_share(const Trace& trace) {
  constexpr double tolerated = 0.05;
  const Interval span = measured_span(trace);
  double most = 0;
  for (const auto& row : on_core_scalings(trace)) {
    double lost = 0;
    for (const auto& [interval, factor] : row) lost += (1 - factor) * seconds(interval.within(span).length());
    most = std::max(most, lost);
  }
  return most > tolerated * seconds(span.length()) ? std::optional(most / seconds(span.length())) : std::nullopt;
}

}  // namespace rankscope
