// Keeps the streams of states that a process's threads wrote.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// After the rank's calls, and before its samples: it adds the threads that only set states. Gives the number
/// of records of unknown types.
uint64_t add_state_raw_streams(Rank& rank, const logs::Process& process, const TickScale& scale);

}  // namespace rankscope
