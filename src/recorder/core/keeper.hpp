// A process that outlives this one, and then brings its ring to the trace; see recorder/keeper/.
#pragma once

namespace rankscope::recorder {

/// Call before MPI_Init, after which some networks forbid new processes.
void start_keeper(const char* ring);

}  // namespace rankscope::recorder
