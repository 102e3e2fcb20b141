// Counts the trips of the loops in a program's machine code, and picks its main loop.
#pragma once

#include "engine/loops/rhythm.hpp"

namespace rankscope {

/// The outermost loop that covers most of the run, and those within it up to `most` in all. A parent comes
/// before its children. The sequence's rank must have a `Nest`.
std::vector<Trips> loops_in_code(const CallSequence& sequence, size_t most);

/// The outermost loop that goes round in or under one of that function's, or else the innermost around most
/// calls from the `wanted` sites.
std::optional<Trips> loop_in_code(const CallSequence& sequence, const std::vector<bool>& wanted,
                                  const std::string& function);

}  // namespace rankscope
