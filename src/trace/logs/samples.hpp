// The samples of stacks and the readings of counters that a process recorded.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// After the rank's calls. Ranks may be done in parallel. Gives the number of samples that were lost.
uint64_t decode_samples(Rank& rank, const logs::Process& process, const ProcessNames& names);

/// After all ranks' samples, whose readings hold a `format::Counter` in place of a metric until then.
void name_counters(Trace& trace, Catalogue& catalogue, const logs::Job& job);

}  // namespace rankscope
