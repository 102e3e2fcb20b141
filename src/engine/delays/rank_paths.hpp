// On a rank with a GPU no one thread shows why it came late: the way to a call leads through the host and the
// streams. So the ways of two ranks are compared, where MPI's threads would be.
#pragma once

#include "engine/time/timelines.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {

struct ThreadMoment {
  ThreadId thread;
  Time time = 0;
};

inline bool is_within_rank(const Trace& trace, const Timeline& timeline, const Wait& wait) {
  return is_within_rank(wait.kind, trace.ranks[timeline.rank].threads[timeline.thread]);
}

/// Walks back from `from` until `since`, and at each wait within the rank changes to the thread that was
/// waited for. Calls `use(thread, interval)` for each step, until that gives false.
template <class Use>
void walk_within_rank(const Timelines& timelines, ThreadMoment from, Time since, const Use& use) {
  constexpr int most_stalls = 16;  // only a trace that contradicts itself goes round in circles
  for (int stalls = 0; from.time > since;) {
    const Timeline& timeline = timelines.threads[from.thread];
    auto next = std::ranges::lower_bound(timeline.waits, from.time, {},
                                         [](const Wait& wait) { return wait.interval.begin; });
    const Wait* wait = nullptr;
    for (; wait == nullptr && stalls < most_stalls && next != timeline.waits.begin() &&
           next[-1].interval.end > since;
         --next)
      if (is_within_rank(timelines.trace, timeline, next[-1])) wait = &next[-1];
    const Time begin = wait != nullptr ? std::min(wait->interval.end, from.time) : since;
    stalls = begin == from.time ? stalls + 1 : 0;
    if ((begin < from.time && !use(from.thread, Interval{begin, from.time})) || wait == nullptr) return;
    from = {timelines.cause_of(*wait), begin};
  }
}

/// When and where the waiting rank was ready for the operation. NCCL and gloo work beside the program, so
/// that may be long before the wait: behind earlier operations, it has only been queued.
ThreadMoment ready_for(const Timelines& timelines, const Timeline& timeline, const Wait& wait);

/// When two ranks were last in step, going by the operations of NCCL and gloo that held up the waiting one.
class LibraryMeetings {
 public:
  explicit LibraryMeetings(const Timelines& timelines);

  /// Nothing for a wait in MPI.
  std::optional<Time> before(const Timeline& timeline, size_t wait) const;

 private:
  struct Meeting {
    Time left = 0;  ///< by the thread
    Time time = 0;  ///< when all had come
    CommId communicator;
    int32_t peer = -1;  ///< of a message
  };

  const Timelines& timelines_;
  std::vector<std::vector<Meeting>> by_thread_;
};

}  // namespace rankscope
