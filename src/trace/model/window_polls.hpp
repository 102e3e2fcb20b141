// Locks and events that are built on one-sided calls, as those of Fortran's coarrays are, wait by reading a
// window again and again. No call blocks, and the trace does not hold the values, so only the loop itself can
// be seen.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Many calls of MPI_Win_sync or MPI_Compare_and_swap from one site, with nothing between them but the locks
/// and flushes that go with them.
struct WindowPolls {
  SiteId site;
  CallId first, last;  ///< `last` may be such a lock or flush
  Interval interval;
  int64_t tries = 0;
};

/// In order of time. It costs next to nothing if the program never calls those functions.
std::vector<WindowPolls> find_window_polls(const Trace& trace, const Rank& rank, const Thread& thread);

/// The row of `Trace::unseen` for ranks that spend a twentieth of the run or more in such loops.
inline constexpr const char* window_polling = "window_polling";

}  // namespace rankscope
