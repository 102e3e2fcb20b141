// A standstill in a trace that lacks some calls, after a pause or the dropped middle of a long run.
#pragma once

#include "engine/waits/standstill.hpp"

namespace rankscope {

/// Was it posted before its rank or its peer last resumed? Then its partner may merely be missing from the
/// trace.
bool precedes_gap(const Trace& trace, OpRef op);

/// The `Standstill`, in which no such operation passes for the one that a thread is waiting for.
Standstill find_standstill(const Trace& trace);

/// The positions of ranks that wait for each other in turn, though that is not proven. Empty if there are
/// none.
std::vector<size_t> find_likely_cycle(const Standstill& all);

}  // namespace rankscope
