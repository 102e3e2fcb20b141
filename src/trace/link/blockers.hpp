// Finds whom each member of a collective had to wait for.
#pragma once

#include "trace/model/collective_sequence.hpp"

namespace rankscope {

/// Sets `Participation::blocker` from the present times, on this process's share of the ranks.
void find_blockers(Trace& trace, const std::vector<CollectiveSequence>& sequences);

}  // namespace rankscope
