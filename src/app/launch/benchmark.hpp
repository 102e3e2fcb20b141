// Runs the calibration benchmark under the user's launcher.
#pragma once

#include <string>
#include <vector>

namespace rankscope::launch {

/// Its standard output. `mpi` is "" to find out. Throws if the launcher fails.
std::string run_benchmark(std::vector<std::string> launcher, std::string mpi);

}  // namespace rankscope::launch
