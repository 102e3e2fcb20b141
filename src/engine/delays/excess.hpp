// How much longer the late thread spent on each thing than the waiting one, since they last met.
#pragma once

#include "engine/delays/rank_paths.hpp"

namespace rankscope {

class Excess {
 public:
  explicit Excess(const Timelines& timelines) : timelines_(timelines), tally(timelines.activities.size()) {}

  /// `other` is the late thread's timeline.
  [[gnu::always_inline]] void measure(const Timeline& timeline, const Wait& wait, uint32_t other, Time met) {
    tally.clear();
    if (timelines_.has_paths) [[unlikely]] {
      tally_paths(timeline, wait, met);
    } else {
      timelines_.threads[other].tally({met, wait.interval.end}, 1, tally, hint_for(other));
      timeline.tally({met, wait.interval.begin}, -1, tally, own_hint_);
    }
    Sum in_library, in_code;
    Time in_waits = 0;
    for (const uint32_t id : tally.used()) {
      const Activity& activity = timelines_.activities[id];
      if (activity.is_in_library())
        in_library.add(tally[id]);
      else if (activity.computes())
        in_code.add(tally[id]);
      else
        in_waits += tally[id];
    }
    waiting = std::max<Time>(0, in_waits);
    mpi = std::max<Time>(0, in_library.net);
    computing = std::max<Time>(0, in_code.net);
    longer_in_mpi = in_library.positive;
    longer_computing = in_code.positive;
  }

  size_t& hint_for(uint32_t timeline) { return hints_[timeline % hints_.size()]; }

 private:
  struct Sum {
    Time net = 0, positive = 0;

    void add(Time time) {
      net += time;
      positive += std::max<Time>(0, time);
    }
  };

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
  Time longer_in_mpi = 0, longer_computing = 0;  ///< summed over the activities in which it did spend longer
  ThreadId waited_on;  ///< on paths: the late rank's thread with the longest wait of its own
};

}  // namespace rankscope
