// Notes where a process crashed, and then lets the crash take the course that it would have taken.
#pragma once

namespace rankscope::recorder {

/// Call after MPI_Init, which installs handlers of its own only where it finds none.
void watch_for_crashes();

}  // namespace rankscope::recorder
