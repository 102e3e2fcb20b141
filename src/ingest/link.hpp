// The last step of every reader: from ranks that were built apart to one trace.
#pragma once

#include "trace/trace.hpp"

namespace rankscope {

/// Matches messages, groups collectives, corrects clocks, and moves the first event to time zero.
/// Every envelope's peer must be a rank of the trace, or below zero.
void link_ranks(Trace& trace);

}  // namespace rankscope
