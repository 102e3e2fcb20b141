// Notes how a process ends before its time, and gets its last calls into the trace. Then the end takes the
// course that it would have taken.
#pragma once

#include <csignal>

namespace rankscope::recorder {

/// Call after MPI_Init, which installs handlers of its own only where it finds none.
void watch_for_crashes();

/// Call just before MPI_Abort.
void note_abort(int code);

/// What the program must be told in place of `handler`, which may be ours standing in for the default.
sighandler_t as_the_program_set(sighandler_t handler);

}  // namespace rankscope::recorder
