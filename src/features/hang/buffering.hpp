// Finds the sends that would have deadlocked the run if MPI had not buffered them.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// Walks through the run as if every standard send were synchronous. A cycle counts only if the program
/// had no choice in it: a wildcard, a poll or a wait for any request might have gone another way.
std::vector<OpRef> sends_that_need_buffering(const Trace& trace);

}  // namespace rankscope
