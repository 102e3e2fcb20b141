#include "engine/time/efficiency.hpp"

#include <algorithm>
#include <limits>

#include "base/gallop.hpp"
#include "engine/by_rank.hpp"
#include "trace/model/window_polls.hpp"

namespace rankscope {
namespace {

Time running_time(const Selection& selection, int number, const Rank& rank, Interval span) {
  Time running = 0;
  for (const auto* state = std::ranges::upper_bound(rank.running, span.begin, {}, &Interval::end);
       state != rank.running.end() && state->begin < span.end; ++state)
    running += selection.overlap(number, span.within(*state));
  return running;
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
  if (rank.ending != Ending::finished) span.end = std::min(span.end, rank.last_seen);
  return span;
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span) {
  size_t hint = 0;
  return useful_time(trace, selection, number, span, hint);
}

Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span, size_t& hint) {
  const Rank& rank = trace.ranks[number];
  if (trace.has_states) return running_time(selection, number, rank, span);
  if (rank.threads.empty()) return 0;
  const CallSpan calls = rank.main_calls();
  auto call =
      calls.begin() + gallop(calls.size(), hint, [&](size_t row) { return calls[row].enter >= span.begin; });
  // An MPI call that began earlier may still be under way.
  if (call != calls.begin()) --call;
  while (call != calls.begin() && call->is(Call::within_mpi)) --call;
  Time useful = selection.overlap(number, span);
  for (; call != calls.end() && call->enter < span.end; ++call)
    if (trace.is_mpi_call(*call) && !call->is(Call::within_mpi))
      useful -= rank.busy_part(*call, selection.overlap(number, span.within({call->enter, call->leave})));
  hint = call - calls.begin();
  return useful;
}

Time rank_time(const Trace& trace, const Selection& selection) {
  const Interval span = measured_span(trace);
  Time total = 0;
  for (const int rank : selection.ranks())
    if (trace.ranks[rank].ending != Ending::missing &&
        __builtin_add_overflow(total, selection.overlap(rank, span), &total))
      return std::numeric_limits<Time>::max();
  return total;
}

bool is_significant(Time cost, Time rank_time) {
  constexpr Time scheduling_noise = 10'000'000;
  return rank_time > 0 && cost >= std::max(rank_time / 20, scheduling_noise);
}

Efficiency measure_efficiency(const Trace& trace, const Selection& selection) {
  const Interval span = measured_span(trace);
  const auto useful = share_ranks(trace, selection, [&](int number, const Rank& rank) {
    return useful_time(trace, selection, number, active_span(trace, rank, span));
  });
  Efficiency result;
  double sum = 0;
  for (size_t i = 0; i < useful.size(); ++i) {
    const int rank = selection.ranks()[i];
    if (trace.ranks[rank].ending == Ending::missing) continue;
    result.ranks.push_back(rank);
    result.useful.push_back(useful[i]);
    result.span = std::max(result.span, selection.overlap(rank, span));
    sum += seconds(useful[i]);
  }
  // Time between the tries of such a loop may be work or waiting.
  if (result.span == 0 || std::ranges::count(trace.unseen, window_polling, &Unseen::kind) > 0) return result;
  const double longest = seconds(std::ranges::max(result.useful));
  result.mean_useful = sum / static_cast<double>(result.useful.size());
  result.parallel = result.mean_useful / seconds(result.span);
  result.communication = longest / seconds(result.span);
  if (longest > 0) result.load_balance = result.mean_useful / longest;
  return result;
}

}  // namespace rankscope
