// The phases that a process marked, and the pauses of its recording.
#pragma once

#include "trace/logs/call_decoder.hpp"

namespace rankscope {

/// Fills in the rank's phases and pauses. Gives a warning about the first mark that did not nest, or "".
std::string add_phases(Catalogue& catalogue, Rank& rank, const logs::Definitions& process,
                       const ProcessNames& names, const std::vector<PhaseMark>& marks);

}  // namespace rankscope
