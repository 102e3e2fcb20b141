// The last word on breaks: which messages are misdirected or stray, and which lines are too irregular.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// The free messages that a rank sends from a line, to ranks that get no more than `most` of them.
std::vector<uint32_t> find_strays(const Claims& claims, CommId communicator, int source, uint32_t line,
                                  size_t most);

/// Makes one misdirected message of a missing one, and of an extra or stray one that the same rank and line
/// sent meanwhile. Only for the breaks from `first` on.
void pair_up(Claims& claims, size_t first);

/// On an irregular line a trip has nothing to differ from, so its breaks are withdrawn; a `Placed` from
/// `chosen` on is then given up whole, to be sought again. On the other lines, a stray message is extra.
void settle_breaks(Claims& claims, size_t chosen);

}  // namespace rankscope::patterns
