// How much longer the late thread spent on each thing than the waiting one, since they last met.
#pragma once

#include "engine/delays/links.hpp"

namespace rankscope {

class Excess {
 public:
  explicit Excess(const Timelines& timelines) : timelines_(timelines), tally(timelines.activities.size()) {}

  void measure(const Timeline& timeline, const Wait& wait, const WaitLink& link) {
    tally.clear();
    timelines_.threads[link.other].tally({link.met, wait.interval.end}, 1, tally, hint_for(link.other));
    timeline.tally({link.met, wait.interval.begin}, -1, tally, own_hint_);
    waiting = mpi = computing = 0;
    for (const uint32_t id : tally.used()) {
      const Activity& activity = timelines_.activities[id];
      (activity.computes() ? computing : activity.is_in_library() ? mpi : waiting) += tally[id];
    }
    for (Time* part : {&waiting, &mpi, &computing}) *part = std::max<Time>(*part, 0);
  }

  size_t& hint_for(uint32_t timeline) { return hints_[timeline % hints_.size()]; }

 private:
  const Timelines& timelines_;
  std::array<size_t, 64> hints_{};
  size_t own_hint_ = 0;

 public:
  ActivityTimes tally;
  Time waiting = 0, mpi = 0, computing = 0;
};

}  // namespace rankscope
