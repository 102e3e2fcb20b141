// Faults that a finished run got away with, and that may hang it under another MPI or at another size.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// Messages never received, requests never completed, and sends that only buffering let through.
/// Nothing for a trace that is incomplete or has gaps.
std::vector<Finding> find_hazards(const Run& run);

}  // namespace rankscope
