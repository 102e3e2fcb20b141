// Notices that the program has child processes, without reaping any.
#pragma once

namespace rankscope::recorder {

/// MPI_Init may start a daemon of its own, so these two come before and after it.
void note_children_before_mpi();
void begin_watching_children();

void watch_children();

}  // namespace rankscope::recorder
