// Finds what one-sided calls had to wait for. MPI leaves open which call of an epoch blocks, so the times
// decide.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Adds to `Rank::dependencies`, on this process's share of the ranks. All ranks must be matched, and on one
/// clock.
void add_one_sided_dependencies(Trace& trace);

}  // namespace rankscope
