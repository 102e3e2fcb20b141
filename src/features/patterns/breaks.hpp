// The last word on breaks, once every pattern has had its turn.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// Clears `may_break` for each irregular line, where a trip has nothing to differ from. False if the library
/// has a break on one; the first `chosen` of `Matches::placed` are the user's. Otherwise it adds the stray
/// messages.
bool settle_breaks(Claims& claims, size_t chosen, std::vector<bool>& may_break);

}  // namespace rankscope::patterns
