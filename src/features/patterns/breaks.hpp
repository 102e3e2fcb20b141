// The last word on breaks, once every pattern has had its turn.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// Adds the stray messages of regular lines, and takes back the breaks on irregular ones, where a trip has
/// nothing to differ from. The first `chosen` of `Matches::placed` are the user's, and keep theirs.
void settle_breaks(Claims& claims, size_t chosen);

}  // namespace rankscope::patterns
