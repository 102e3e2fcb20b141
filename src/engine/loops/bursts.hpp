// Calls in a row with next to no computation between them, such as one for each neighbour, are no trips.
#pragma once

#include "engine/loops/rhythm.hpp"

namespace rankscope {

/// For each call, the computation so far. Waiting would blur the gaps, and a moment's is only a loop's own.
std::vector<Time> computation_before(const CallSequence& sequence);

/// If most computation lies between rows of equally many places, the last of each row. Otherwise nothing.
Places ends_of_bursts(const Places& places, std::span<const Time> computation);

}  // namespace rankscope
