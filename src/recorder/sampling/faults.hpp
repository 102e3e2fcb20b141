// Records every page fault of the program's threads. A thread of its own empties their buffers.
#pragma once

#include "recorder/sampling/fault_source.hpp"

namespace rankscope::recorder {

/// Call once, on the thread that initialised MPI.
void start_recording_faults();

/// Brings the stream up to date, and with `to_log` the log too. Gives what has been missed so far.
UnseenFaults tally_faults(bool to_log);

}  // namespace rankscope::recorder
