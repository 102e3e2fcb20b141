// Measures what the recorder adds to the time between two calls, which a replay takes off again.
#pragma once

#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {

/// In nanoseconds for each call. Takes some microseconds within `call`, and needs `mpi.usable`.
uint64_t measure_own_cost(const Call& call);

}  // namespace rankscope::recorder
