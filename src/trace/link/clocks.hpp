// Brings all ranks onto one clock, from the run's own messages and collectives. The recorder sends no
// message of its own for this, so it works on a job that never finalised, and on other tools' traces.
#pragma once

#include "trace/model/collective_sequence.hpp"

namespace rankscope {

/// Corrects the offset and drift of each `Rank::clock` against that of the first rank.
void align_clocks(Trace& trace, const std::vector<CollectiveSequence>& sequences);

}  // namespace rankscope
