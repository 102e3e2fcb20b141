// Totals by site that include the middle of a run, whose calls `record --max-size` has dropped.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// The MPI calls of the selected ranks at any time.
Table whole_run_table(const Run& run);

}  // namespace rankscope
