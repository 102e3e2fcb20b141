// Samples every busy thread's CPU time with its call stack, and reads the process's counters.
#pragma once

namespace rankscope::recorder {

/// Call once, on the thread that initialised MPI. The helper thread does the rest.
void start_sampling();

}  // namespace rankscope::recorder
