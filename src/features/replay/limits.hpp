// Where a replay fell short of the trace, and what its model leaves out.
#pragma once

#include "features/replay/cases.hpp"

namespace rankscope {

/// Threads that stopped, ranks whose record ends early, and then by site the operations that went on without
/// their partner.
Table replay_stops_table(const Trace& trace, const simulation::Outcome& outcome);

/// The operations that this table counts as "unmatched".
int64_t count_unmatched(const Trace& trace);

size_t nodes_in_use(const Trace& trace, const simulation::Machine& machine);

/// Those effects that this trace and this case give reason to name.
Table replay_ignored_table(const Run& run, const ReplayCase& asked, bool is_fitted,
                           const simulation::Outcome& outcome);

}  // namespace rankscope
