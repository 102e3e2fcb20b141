// Collectives in formats that give only a function's name, a communicator and who the root is.
#pragma once

#include "interchange/common/draft.hpp"

namespace rankscope {

/// Leaves only collectives whose place in their communicator's sequence is known, and tells every member who
/// the root is. `ops` is by rank, in the order of posting. For `starts_late`, see `Draft::finish`.
void settle_collectives(const Trace& trace, std::vector<std::vector<DraftOp>>& ops, bool starts_late,
                        Tally& skipped);

}  // namespace rankscope
