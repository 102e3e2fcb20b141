// Adds to an instance as many repetitions of its `optional` and `repeat` blocks as follow in the trace.
#pragma once

#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {

/// All the items of the instance that was just found. If the whole breaks a rule there are none, and the
/// scanner passes over it.
std::vector<uint32_t> take_repetitions(Scanner& found);

}  // namespace rankscope::patterns
