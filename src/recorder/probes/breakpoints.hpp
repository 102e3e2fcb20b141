// Function and statement probes, on every thread. Traps come as SIGURG or SIGWINCH, whichever the program
// leaves alone. Both are ignored by default, so unlike SIGTRAP a stray one ends no process.
#pragma once

#include "recorder/probes/probe_log.hpp"

namespace rankscope::recorder::probes {

/// After the plan is read and its modules are found.
void arm_breakpoints();

/// After the probe's library has come or gone. Hold `probed_mutex`.
void move_breakpoints(const Probe& probe);

/// Each thread needs registers of its own before its first instruction.
void watch_new_thread();

/// Gives way if the program has since taken the signal, in a way that goes round the wrappers.
void check_breakpoint_signal();

}  // namespace rankscope::recorder::probes
