#include "engine/replay/own_cores.hpp"

#include "engine/replay/scalings.hpp"
#include "engine/time/descheduled.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/thread_times.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

constexpr double least_factor = 1e-4;  // so that each moment of the recording still has its own in the replay

template <class Row>
void add_shares(const Trace& trace, size_t rank, const resources::TimedRows<Row>& shares, Scalings& rows) {
  for (size_t row = 0; row < shares.size(); ++row)
    rows[row_of_thread(trace, rank, shares[row].thread)].push_back(
        {shares.interval(row), std::max(least_factor, 1.0 - shares[row].share)});
}

/// Of a thread that makes no MPI call, only the share of its waking time is known. That is spread evenly. Its
/// samples tell whether it also slept.
double share_lost_overall(const Trace& trace, int number, uint32_t thread) {
  const Rank& rank = trace.ranks[number];
  const double share = rank.threads[thread].descheduled;
  if (share <= 0 || share >= 1 || rank.threads[thread].first_op != rank.threads[thread].end_op) return 0;
  size_t hint = 0;
  const Time own = useful_time_of(trace, Selection(trace), number, thread, measured_span(trace), hint);
  const Time running =
      std::ssize(std::ranges::equal_range(rank.samples, thread, {}, &Sample::thread)) * trace.sample_period;
  return own > 0 ? share * std::min(1.0, seconds(running) / (1 - share) / seconds(own)) : 0;
}

Scalings on_core_scalings(const Trace& trace) {
  Scalings rows = scalings_by_thread(trace);
  for (size_t number = 0; number < trace.ranks.size(); ++number) {
    const Rank& rank = trace.ranks[number];
    add_shares(trace, number, resources::CoreLosses(rank), rows);
    for (uint32_t thread = 0; thread < rank.threads.size(); ++thread) {
      auto& row = rows[row_of_thread(trace, number, thread)];
      if (!row.empty() || !rank.is_working(thread)) continue;
      if (const double lost = share_lost_overall(trace, static_cast<int>(number), thread); lost > 0)
        row.push_back({{0, trace.duration}, std::max(least_factor, 1 - lost)});
    }
  }
  return std::ranges::all_of(rows, [](const auto& row) { return row.empty(); }) ? Scalings() : rows;
}

Scalings without_probes(const Trace& trace) {
  if (!resources::has_raw_stream(trace, resources::ProbeTime::content)) return {};
  Scalings rows = scalings_by_thread(trace);
  for (size_t number = 0; number < trace.ranks.size(); ++number)
    add_shares(trace, number, resources::ProbeTimes(trace.ranks[number]), rows);
  return rows;
}

}  // namespace

void give_own_cores(const Trace& trace, simulation::Changes& changes) {
  changes.on_core = on_core_scalings(trace);
  changes.scalings = compose(changes.on_core, without_probes(trace));
}

std::optional<double> crowded_share(const Trace& trace) {
  constexpr double tolerated = 0.05;
  const Interval span = measured_span(trace);
  double most = 0;
  for (const auto& row : compose(on_core_scalings(trace), without_probes(trace))) {
    double lost = 0;
    for (const auto& [interval, factor] : row) lost += (1 - factor) * seconds(interval.within(span).length());
    most = std::max(most, lost);
  }
  // An MPI that yields gives its core away within the polls between pieces of computation.
  for (const Rank& rank : trace.ranks) {
    Time polling = 0;
    for (const Fold& fold : rank.folds) polling += fold.busy;
    if (polling == 0) continue;
    const Time lost = time_descheduled(trace, rank, span).value_or(Descheduled()).time;
    most = std::max(most, seconds(std::min(polling, lost)));
  }
  return most > tolerated * seconds(span.length()) ? std::optional(most / seconds(span.length()))
                                                   : std::nullopt;
}

}  // namespace rankscope
