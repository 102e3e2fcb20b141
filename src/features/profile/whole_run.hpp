// Totals by site that include the middle of a run, whose calls `record --max-size` has dropped.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

/// The MPI calls of the selected ranks at any time.
Table whole_run_table(const Run& run);

/// Nothing if no part of the run was dropped.
std::optional<Interval> dropped_middle(const Trace& trace);

/// Says in a report which parts its figures are of.
void mention_parts(const Run& run, Summary summary, std::vector<std::string>& sentences);

}  // namespace rankscope
