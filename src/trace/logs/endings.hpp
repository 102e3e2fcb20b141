// Whether each recorded rank ran to its end, and what to tell the user if not.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// Sets the rank's `ending`, `signal` and `lost_calls`.
void set_ending(Trace& trace, const logs::Process& process, const ProcessNames& names,
                const Decoded& decoded);

/// Sets `Trace::complete`, and adds warnings.
void describe_endings(Trace& trace);
/// Also tells of ranks that could not write their logs.
void describe_endings(Trace& trace, const logs::Job& job);

}  // namespace rankscope
