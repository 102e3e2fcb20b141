// The part of a rank's time in its own code in which that code did not run.
//
// Counters say how long the process was in the kernel, asleep or without a core, but not whether within a
// call. That gives bounds. Samples say how long the code did run, which settles the sum.
#pragma once

#include "engine/time/time_use.hpp"

namespace rankscope {

/// Moves that time out of `computation`, where the rank has counters.
void take_out_off_cpu(const Trace& trace, const Selection& selection, int number, Interval active,
                      TimeByUse& use);

}  // namespace rankscope
