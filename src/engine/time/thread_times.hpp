// Where the time of a rank's working threads went. A pass is linear in the rank's calls.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

/// The parts of the time of one seat, or of several added up.
struct ThreadTimes {
  Time useful = 0;
  Time mpi = 0;       ///< not useful, while any working thread of the rank is in MPI
  Time idle = 0;      ///< the rest are outside that time
  Time waiting = 0;   ///< at barriers, and for other threads
  Time overhead = 0;  ///< in the runtime otherwise, locks included, and in a GPU's

  Time all() const { return useful + mpi + idle + waiting + overhead; }
  void add(const ThreadTimes& other) {
    *this = {useful + other.useful, mpi + other.mpi, idle + other.idle, waiting + other.waiting,
             overhead + other.overhead};
  }
};

/// By seat, for the selected part of `span`. The time before and after `active` counts as MPI's.
std::vector<ThreadTimes> times_by_seat(const Trace& trace, const Selection& selection, int number,
                                       Interval span, Interval active);

/// The selected part of `span` in which a thread was in the program's own code. `hint` speeds up the next
/// span.
Time useful_time_of(const Trace& trace, const Selection& selection, int number, size_t thread, Interval span,
                    size_t& hint);

/// When any of the rank's working threads was in MPI; sorted and disjoint.
std::vector<Interval> times_in_mpi(const Trace& trace, const Rank& rank);

/// Calls `use` with the parts of `interval` that lie outside `holes`, which are sorted and disjoint.
template <class Use>
void for_each_part_outside(std::span<const Interval> holes, Interval interval, const Use& use) {
  for (auto hole = std::ranges::upper_bound(holes, interval.begin, {}, &Interval::end);
       hole != holes.end() && hole->begin < interval.end; ++hole) {
    if (hole->begin > interval.begin) use(Interval{interval.begin, hole->begin});
    interval.begin = hole->end;
  }
  if (interval.length() > 0) use(interval);
}

/// Until when a call of a thread runtime had to wait for another thread; its entry if it did not.
Time released_at(const Trace& trace, const Rank& rank, const Call& call);

}  // namespace rankscope
