// A process's stream of probes, kept in its rank for features/probes/hits.hpp to read.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// After the rank's calls and states. Gives the number of records of unknown kinds.
uint64_t add_probe_raw_stream(Rank& rank, const logs::Process& process, const TickScale& scale);

/// One warning for each probe and reason for which it was not armed.
void warn_of_probe_problems(Trace& trace);

}  // namespace rankscope
