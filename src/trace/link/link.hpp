// The last step of every reader: from ranks that were built apart to one trace.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Operations that a rank did before `time` but that are not in the trace, since its recording was paused.
struct Skipped {
  Envelope channel;
  Time time = 0;
  int64_t count = 0;
};

/// Matches messages, groups collectives, corrects clocks, and moves the first event to time zero.
/// Every envelope's peer must be a rank of the trace, or below zero.
/// `skipped` is by rank, or empty. Under rankscope-mpi each process brings and finishes its own share of the
/// ranks; it gets the others too, but not yet with their final times.
void link_ranks(Trace& trace, const std::vector<std::vector<Skipped>>& skipped = {});

}  // namespace rankscope
