// Whether each recorded rank ran to its end, and what to tell the user if not.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// Sets the rank's `ending`, what goes with that, and `lost_calls`.
void set_ending(Trace& trace, const logs::Process& process, const ProcessNames& names,
                const Decoded& decoded);

/// Sets `Trace::complete`, and adds warnings.
void describe_endings(Trace& trace);
/// Also tells of what did not reach the logs, and gives the property `stopped_by`.
void describe_endings(Trace& trace, const logs::Job& job);

}  // namespace rankscope
