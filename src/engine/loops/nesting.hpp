// Which levels are loops, and how they nest. docs/architecture.md gives the reasons.
#pragma once

#include "engine/loops/levels.hpp"

namespace rankscope {

size_t begin_of_first(const CallSequence& sequence, const Places& ends);

/// `work` is a finer rhythm, if there is one.
Trips trips_of(const CallSequence& sequence, const Level& level, const Rhythm* work = nullptr);

/// The outermost loop, and those within it up to `most` in all. A parent comes before its children.
std::vector<Trips> nest_loops(const CallSequence& sequence, std::span<const Level> levels, size_t most);

}  // namespace rankscope
