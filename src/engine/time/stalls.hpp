// The parts of a thread's time outside MPI that went on I/O, on paging or on probes.
#pragma once

#include "engine/time/timelines.hpp"

namespace rankscope {

/// `busy` of the computation within the interval was this activity instead.
struct Stall {
  Interval interval;
  Time busy = 0;
  Activity activity;
};

// Each gives them by the time they begin.
std::vector<Stall> io_stalls(const Rank& rank, uint32_t thread);
std::vector<Stall> probe_stalls(const Rank& rank, uint32_t thread);
/// From single faults if the rank has them, and else, for the main thread, as an estimate from its counters.
std::vector<Stall> paging_stalls(const Trace& trace, const Rank& rank, uint32_t thread);

}  // namespace rankscope
