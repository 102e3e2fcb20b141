// Finds the iterations of a program's main loop from its repeating calls, in time linear in their number.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// For each rank, equally many intervals, each of which begins where the last one ends. Empty if nothing
/// repeats. A rank with no calls has none.
std::vector<std::vector<Interval>> find_main_loop(const Trace& trace);

}  // namespace rankscope
