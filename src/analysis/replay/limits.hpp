// Where a replay fell short of the trace, and what its model leaves out.
#pragma once

#include "analysis/replay/cases.hpp"

namespace rankscope {

/// Threads that stopped, and then by site the operations that went on without their partner.
Table replay_stops_table(const Trace& trace, const simulation::Outcome& outcome);

/// Those effects that this trace and this case give reason to name.
Table replay_ignored_table(const Run& run, const ReplayCase& asked, bool is_fitted,
                           const simulation::Outcome& outcome);

}  // namespace rankscope
