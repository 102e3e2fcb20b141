#include "engine/time/efficiency.hpp"

#include <algorithm>
#include <limits>

#include "engine/by_rank.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

Time first_seen(const Rank& rank) {
  Time first = rank.last_seen;
  for (const Thread& thread : rank.threads)
    if (thread.first_call < thread.end_call) first = std::min(first, rank.calls[thread.first_call].enter);
  return first;
}

}  // namespace

Interval measured_span(const Trace& trace) {
  const auto has_no_calls = [](const Rank& rank) { return rank.calls.empty(); };
  if (trace.has_states || std::ranges::all_of(trace.ranks, has_no_calls)) return {0, trace.duration};
  const auto spans = share_out(trace.ranks.size(), [&](size_t number) -> Interval {
    const Rank& rank = trace.ranks[number];
    const auto init = find_lifetime_call(trace, rank, FunctionClass::init);
    const auto finalize = find_lifetime_call(trace, rank, FunctionClass::finalize);
    return {init ? init->leave : INT64_MAX, finalize             ? finalize->enter
                                            : rank.calls.empty() ? 0
                                                                 : trace.duration};
  });
  const Time begin = std::ranges::min(spans, {}, &Interval::begin).begin;
  return {begin != INT64_MAX ? begin : 0, std::ranges::max(spans, {}, &Interval::end).end};
}

Interval active_span(const Trace& trace, const Rank& rank, Interval span) {
  if (trace.has_states) return span;
  if (const auto init = find_lifetime_call(trace, rank, FunctionClass::init))
    span.begin = std::max(span.begin, init->leave);
  if (const auto end = find_lifetime_call(trace, rank, FunctionClass::finalize))
    span.end = std::min(span.end, end->enter);
  if (trace.is_excerpt) span.begin = std::max(span.begin, first_seen(rank));
  if (rank.ending != Ending::finished || trace.is_excerpt) span.end = std::min(span.end, rank.last_seen);
  return span;
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span) {
  size_t hint = 0;
  return useful_time(trace, selection, number, span, hint);
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span, size_t& hint) {
  const Rank& rank = trace.ranks[number];
  return rank.threads.empty() ? 0 : useful_time_of(trace, selection, number, 0, span, hint);
}

Time rank_time(const Trace& trace, const Selection& selection) {
  const Interval span = measured_span(trace);
  Time total = 0;
  for (const int rank : selection.ranks())
    for (uint32_t seat = 0, seats = trace.ranks[rank].seats(); seat < seats; ++seat)
      if (trace.ranks[rank].ending != Ending::missing &&
          __builtin_add_overflow(total, selection.overlap(rank, span), &total))
        return std::numeric_limits<Time>::max();
  return total;
}

bool is_significant(Time cost, Time rank_time) {
  constexpr Time scheduling_noise = 10'000'000;
  return rank_time > 0 && cost >= std::max(rank_time / 20, scheduling_noise);
}

namespace {

Time most_in_probes(const Trace& trace, const Selection& selection, Interval span) {
  Time most = 0;
  for (const int number : selection.ranks())
    most = std::max(most, resources::time_in_probes(trace.ranks[number], 0, span, [&](Interval part) {
                      return selection.overlap(number, part);
                    }));
  return most;
}

}  // namespace

ThreadFactors thread_factors(const Efficiency& efficiency) {
  if (!efficiency.parallel) return {};
  if (!efficiency.threads) return {efficiency.parallel, 1, 1, 1, 1};
  const auto ratio = [](Time part, Time whole) {
    return whole > 0 ? std::optional(seconds(part) / seconds(whole)) : std::nullopt;
  };
  const auto& [useful, mpi, idle, waiting, overhead] = *efficiency.threads;
  const Time outside_mpi = useful + idle + waiting + overhead;
  const double in_mpi =
      seconds(outside_mpi) / static_cast<double>(efficiency.seats) / seconds(efficiency.span);
  if (!efficiency.knows_thread_waits) return {in_mpi, ratio(useful, outside_mpi)};
  return {in_mpi, ratio(useful, outside_mpi), ratio(outside_mpi - idle, outside_mpi),
          ratio(useful + overhead, outside_mpi - idle), ratio(useful, useful + overhead)};
}

Selection while_all_recorded(const Trace& trace, Selection selection) {
  std::vector<Interval> pauses;
  for (const int rank : selection.ranks())
    pauses.insert(pauses.end(), trace.ranks[rank].pauses.begin(), trace.ranks[rank].pauses.end());
  if (pauses.empty()) return selection;
  std::ranges::sort(pauses, {}, &Interval::begin);
  std::vector<Interval> recorded{{0, INT64_MAX}};
  for (const Interval pause : pauses) {
    if (pause.begin > recorded.back().begin)
      recorded.insert(recorded.end() - 1, {recorded.back().begin, pause.begin});
    recorded.back().begin = std::max(recorded.back().begin, pause.end);
  }
  selection.keep_intervals(std::vector(trace.ranks.size(), recorded));
  return selection;
}

Efficiency measure_efficiency(const Trace& trace, const Selection& asked) {
  const Selection selection = while_all_recorded(trace, asked);
  const Interval span = measured_span(trace);
  const bool has_threads = trace.has_constructs() || trace.has_streams();
  const auto times = share_ranks(trace, selection, [&](int number, const Rank& rank) {
    const Interval active = active_span(trace, rank, span);
    return has_threads ? times_by_seat(trace, selection, number, span, active)
                       : std::vector<ThreadTimes>{{useful_time(trace, selection, number, active)}};
  });
  Efficiency result;
  ThreadTimes all;
  double sum = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const int rank = selection.ranks()[i];
    if (trace.ranks[rank].ending == Ending::missing) continue;
    ThreadTimes own;
    for (const ThreadTimes& seat : times[i]) {
      own.add(seat);
      result.most_useful = std::max(result.most_useful, seat.useful);
    }
    if (has_threads) all.add(own);
    result.ranks.push_back(rank);
    result.useful.push_back(own.useful / std::ssize(times[i]));
    result.seats += times[i].size();
    result.span = std::max(result.span, selection.overlap(rank, span));
    sum += seconds(own.useful);
  }
  if (result.span == 0 || trace.hides_time()) return result;
  if (all.idle + all.waiting + all.overhead > 0) result.threads = all;
  result.knows_thread_waits = std::ranges::count(trace.unseen, unseen_thread_waits, &Unseen::kind) == 0;
  const double longest = seconds(result.most_useful);
  result.mean_useful = sum / static_cast<double>(result.seats);
  // Without its probes, the run would have been this long.
  const double length =
      seconds(std::max({Time{1}, result.most_useful, result.span - most_in_probes(trace, selection, span)}));
  result.parallel = result.mean_useful / length;
  if (trace.lacks(unseen_ranks)) return result;
  result.communication = longest / length;
  if (longest > 0) result.load_balance = result.mean_useful / longest;
  return result;
}

}  // namespace rankscope
