// Starts the recording of a program that has threads and no MPI. One that is linked with OpenMP or creates
// threads itself is recorded from its start, and any other from its first region or thread.
#pragma once

namespace rankscope::recorder::threads {

/// Does nothing in a process that is recorded already, has loaded MPI, or belongs to a launcher.
void start_if_alone();

}  // namespace rankscope::recorder::threads
