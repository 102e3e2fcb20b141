// Turns a recorded trace into that of its simulated run.
#pragma once

#include "engine/replay/replay.hpp"

namespace rankscope::simulation {

/// `trace` is a copy of the one that gave `outcome`, with `Changes::keeps_times`. Times between simulated
/// calls are interpolated, and collectives' blockers are left to be found again. Throws if the simulation
/// stopped short of a call that returned in the recording.
void retime(Trace& trace, const Machine& machine, const Changes& changes, const Outcome& outcome);

}  // namespace rankscope::simulation
