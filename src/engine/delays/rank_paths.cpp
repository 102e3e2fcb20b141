#include "engine/delays/rank_paths.hpp"

namespace rankscope {

ThreadMoment ready_for(const Timelines& timelines, const Timeline& timeline, const Wait& wait) {
  const Trace& trace = timelines.trace;
  const Rank& rank = trace.ranks[timeline.rank];
  const ThreadMoment own{timelines.ids.of(timeline.rank, timeline.thread), wait.interval.begin};
  if (trace.role_of(rank.calls[wait.call]) != DeviceRole::communication) return own;
  std::optional<ThreadMoment> ready;
  const auto consider = [&](const Release& release) {
    if (const Time time = trace.time_of(release); time <= own.time && (!ready || time > ready->time))
      ready = {timelines.ids.of_call(release.rank, release.call), time};
  };
  if (rank.threads[timeline.thread].is_device) {
    for (const Dependency& row :
         std::ranges::equal_range(rank.dependencies, CallId(wait.call - 1), std::less(), &Dependency::call))
      consider(row.release);
  } else {
    constexpr ptrdiff_t reach = 4096;
    const auto end = std::ranges::upper_bound(rank.ops, wait.call, std::less(), &Op::post);
    for (auto op = end; !ready && op != rank.ops.begin() && end - op < reach;)
      if ((--op)->done == wait.call) consider({timeline.rank, op->post});
  }
  return ready.value_or(own);
}

LibraryMeetings::LibraryMeetings(const Timelines& timelines)
    : timelines_(timelines), by_thread_(timelines.threads.size()) {
  const Trace& trace = timelines.trace;
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    for (const Op& op : rank.ops) {
      const Envelope& envelope = rank.envelope(op);
      const OpRef partner = Trace::partner(rank, op);
      if (!op.done.exists() || !partner.exists() || !trace.communicators[envelope.communicator].outside_mpi)
        continue;
      const Time left = rank.calls[op.done].leave;
      const Time time = std::max(rank.calls[op.post].enter, trace.posting_call(partner).enter);
      if (time <= left)
        by_thread_[timelines.ids.of_call(number, op.done)].push_back(
            {left, time, envelope.communicator, envelope.is_message() ? envelope.peer : -1});
    }
  }
  for (std::vector<Meeting>& meetings : by_thread_) std::ranges::stable_sort(meetings, {}, &Meeting::left);
}

std::optional<Time> LibraryMeetings::before(const Timeline& timeline, size_t wait) const {
  const Trace& trace = timelines_.trace;
  const Wait& own = timeline.waits[wait];
  if (trace.role_of(trace.ranks[timeline.rank].calls[own.call]) != DeviceRole::communication)
    return std::nullopt;
  const auto holds_cause = [&](const Meeting& meeting) {
    return meeting.peer >= 0
               ? meeting.peer == own.cause.rank
               : std::ranges::count(trace.groups[trace.communicators[meeting.communicator].group],
                                    own.cause.rank) > 0;
  };
  const ThreadMoment ready = ready_for(timelines_, timeline, own);
  // Ranks whose communication is always hidden never meet, so the search needs an end.
  constexpr size_t furthest_back = 256;
  Time met =
      wait >= furthest_back ? std::min(ready.time, timeline.waits[wait - furthest_back].interval.end) : 0;
  walk_within_rank(timelines_, ready, met, [&](ThreadId thread, Interval step) {
    const std::vector<Meeting>& meetings = by_thread_[thread];
    for (auto next = std::ranges::upper_bound(meetings, step.end, {}, &Meeting::left);
         next != meetings.begin() && next[-1].left > step.begin; --next)
      if (holds_cause(next[-1])) {
        met = next[-1].time;
        return false;
      }
    return true;
  });
  return met;
}

}  // namespace rankscope
