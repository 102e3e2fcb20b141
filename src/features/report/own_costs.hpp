// Costs that need no other rank: they are there however evenly the work is shared.
#pragma once

#include "engine/replay/scalings.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// Time in the kernel, sleep and growing memory.
std::vector<Finding> find_own_costs(const Run& run);

/// The functions that take a quarter of all time, unless one of `findings` already names them.
std::vector<Finding> find_hot_spots(const Run& run, std::span<const Finding> findings);

/// The hottest functions, the shares of I/O and of the kernel, and the peak of memory, as far as the trace
/// has them.
std::string describe_own_costs(const Run& run);

/// Takes the time of a finding of kind `io`, `kernel`, `memory` or `asleep` out of the selected computation.
/// Empty if it is not known where that lay.
Scalings without_own_cost(const Run& run, const Finding& finding);

}  // namespace rankscope
