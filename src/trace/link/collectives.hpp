// Groups collectives. All members of a communicator call them in the same order, so the nth of each
// member belong together.
#pragma once

#include "trace/link/channels.hpp"

namespace rankscope {

/// Gives each collective operation its row in `Rank::collectives`.
void group_collectives(Trace& trace, const std::vector<Channels>& channels);

/// Is it certain that this operation cannot complete before all members have begun theirs?
bool synchronises(const Trace& trace, const Rank& rank, const Op& op);

}  // namespace rankscope
