// How much longer the late thread spent on each thing than the waiting one, since they last met.
#pragma once

#include "engine/delays/rank_paths.hpp"

namespace rankscope {

class Excess {
 public:
  explicit Excess(const Timelines& timelines) : timelines_(timelines), tally(timelines.activities.size()) {}

  /// `other` is the late thread's timeline.
  void measure(const Timeline& timeline, const Wait& wait, uint32_t other, Time met) {
    tally.clear();
    if (timelines_.has_paths) [[unlikely]] {
      tally_paths(timeline, wait, met);
    } else {
      timelines_.threads[other].tally({met, wait.interval.end}, 1, tally, hint_for(other));
      timeline.tally({met, wait.interval.begin}, -1, tally, own_hint_);
    }
    Time all = 0, in_library = 0, in_waits = 0;
    for (const uint32_t id : tally.used()) {
      const Activity& activity = timelines_.activities[id];
      all += tally[id];
      in_library += activity.is_in_library() ? tally[id] : 0;
      in_waits += activity.kind == Activity::Kind::waiting ? tally[id] : 0;
    }
    waiting = std::max<Time>(0, in_waits);
    mpi = std::max<Time>(0, in_library);
    computing = std::max<Time>(0, all - in_library - in_waits);
  }

  size_t& hint_for(uint32_t timeline) { return hints_[timeline % hints_.size()]; }

 private:
  [[gnu::noinline]] void tally_paths(const Timeline& timeline, const Wait& wait, Time met) {
    const auto add = [&](ThreadId thread, Interval step, int sign) {
      timelines_.threads[thread].tally(step, sign, tally, hint_for(thread));
      return true;
    };
    waited_on = timelines_.cause_of(wait);
    const auto waited = [&] { return timelines_.waiting ? tally[*timelines_.waiting] : 0; };
    Time most = 0;
    walk_within_rank(timelines_, {waited_on, wait.interval.end}, met, [&](ThreadId thread, Interval step) {
      const Time before = waited();
      add(thread, step, 1);
      if (waited() - before > most) std::tie(most, waited_on) = std::pair(waited() - before, thread);
      return true;
    });
    walk_within_rank(timelines_, ready_for(timelines_, timeline, wait), met,
                     [&](ThreadId thread, Interval step) { return add(thread, step, -1); });
  }

  const Timelines& timelines_;
  std::array<size_t, 64> hints_{};
  size_t own_hint_ = 0;

 public:
  ActivityTimes tally;
  Time waiting = 0, mpi = 0, computing = 0;
  ThreadId waited_on;  ///< on paths: the late rank's thread with the longest wait of its own
};

}  // namespace rankscope
