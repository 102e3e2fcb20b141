// The middle of a run, of which `record --max-size` has kept only totals. Analyses take it for a pause.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// From the first moment at which some rank lacks detail to the last; nothing if none does.
std::optional<Interval> find_middle(const logs::Job& job,
                                    const std::function<TickScale(const logs::Process&)>& scale_of);

void pause_in_middle(Rank& rank, Interval middle);

void add_whole_run_calls(Rank& rank, const logs::Process& process, const ProcessNames& names,
                         Interval middle);

/// Adds the rows of `unseen` and the warnings, for that and for streams that were cut. The ranks are linked.
void note_middle(Trace& trace, const logs::Job& job);

}  // namespace rankscope
