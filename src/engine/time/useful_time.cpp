#include "engine/time/useful_time.hpp"

#include "base/gallop.hpp"
#include "trace/model/probe_times.hpp"

namespace rankscope {
namespace {

/// Is it an outermost call of MPI, or of the runtime of threads or a GPU?
bool is_lost(const Trace& trace, const Call& call) {
  const Function& function = trace.function_of(call.site);
  return (is_mpi(function.kind) || is_runtime(function.construct) || is_device_runtime(function.role)) &&
         !call.is(Call::within_mpi);
}

}  // namespace

UsefulTime::UsefulTime(const Trace& trace, const Selection& selection, int number, size_t thread)
    : trace_(trace),
      selection_(selection),
      number_(number),
      thread_(thread),
      rank_(trace.ranks[number]),
      has_probes_(!resources::ProbeTimes(rank_).empty()),
      is_all_selected_(selection.has_all_time(number)) {
  const CallSpan calls = rank_.calls_of(rank_.threads[thread]);
  if (thread == 0 || calls.empty()) return;
  const auto is_idle = [&](const Call& call) {
    return trace.construct_of(call) == Construct::idle && call.depth == 0 && !call.is(Call::open);
  };
  life_.begin = is_idle(calls.front()) ? calls.front().leave : calls.front().enter;
  if (is_idle(calls.back()) && (rank_.threads[thread].ended || rank_.ending == Ending::finished))
    life_.end = calls.back().enter;
}

Time UsefulTime::running_within(Interval span) const {
  Time running = 0;
  for (const auto* state = std::ranges::upper_bound(rank_.running, span.begin, {}, &Interval::end);
       state != rank_.running.end() && state->begin < span.end; ++state)
    running += selection_.overlap(number_, span.within(*state));
  return running;
}

template <class Selected>
Time UsefulTime::between_calls(Interval span, size_t& hint, const Selected& selected) const {
  const CallSpan calls = rank_.calls_of(rank_.threads[thread_]);
  size_t row = gallop(calls.size(), hint, [&](size_t at) { return calls[at].enter >= span.begin; });
  // A call that began earlier may still be under way.
  if (row > 0) --row;
  while (row > 0 && calls[row].is(Call::within_mpi)) --row;
  span = span.within(life_);
  Time useful = selected(span);
  const Thread& thread = rank_.threads[thread_];
  for (const Call& call : rank_.calls.scan(thread.first_call + row, thread.end_call)) {
    if (call.enter >= span.end) break;
    ++row;
    if (is_lost(trace_, call))
      useful -= rank_.busy_part(call, selected(span.within({call.enter, call.leave})));
  }
  hint = row;
  if (!has_probes_) return useful;
  return useful -
         std::min(resources::time_in_probes(rank_, thread_, span, selected), std::max<Time>(0, useful));
}

[[gnu::flatten]] Time UsefulTime::within(Interval span, size_t& hint) const {
  if (trace_.has_states && thread_ == 0) return running_within(span);
  if (is_all_selected_ && span.begin >= 0)
    return between_calls(span, hint, [](Interval part) { return part.length(); });
  return between_calls(span, hint, [&](Interval part) { return selection_.overlap(number_, part); });
}

}  // namespace rankscope
