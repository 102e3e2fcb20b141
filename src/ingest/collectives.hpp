// Groups collectives. All members of a communicator call them in the same order, so the nth of each
// member belong together.
#pragma once

#include "ingest/channels.hpp"
#include "trace/collective_sequence.hpp"

namespace rankscope {

/// Gives each collective operation its row in `Rank::collectives`.
std::vector<CollectiveSequence> group_collectives(Trace& trace, const std::vector<Channels>& channels);

/// Sets `Participation::blocker` from the present times.
void find_blockers(Trace& trace, const std::vector<CollectiveSequence>& sequences);

/// Is it certain that this operation cannot complete before all members have begun theirs?
bool synchronises(const Trace& trace, const Rank& rank, const Op& op);

}  // namespace rankscope
