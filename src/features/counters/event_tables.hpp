// Hardware counters by rank and by function, with instructions per cycle.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// The tables `ranks`, `functions` and `functions_by_rank`. They have no rows if the trace has no such
/// counters.
std::vector<Table> event_tables(const Run& run);

}  // namespace rankscope
