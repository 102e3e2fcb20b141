// After the job: stores the trace's symbols, and says what was recorded.
#pragma once

#include "app/launch/mpi_detection.hpp"

namespace rankscope::launch {

struct Outcome {
  Detection detected;
  bool inside_launcher = false;
  int wait_status = 0;
};

void collect(const Path& folder, const Outcome& outcome);

}  // namespace rankscope::launch
