// Runs the calibration benchmark under the user's launcher.
#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace rankscope::launch {

/// The launcher's own MPI, unless `wanted` names another, as for `choose_library`.
Path library_to_measure(const std::vector<std::string>& launcher, const std::string& wanted);

/// Its standard output. Throws if the launcher fails.
std::string run_benchmark(std::vector<std::string> launcher, const Path& library);

/// Such as "MPICH 4.0.2". The benchmark loads it, but starts no job. Throws if it does not load.
std::string version_of_library(const Path& library);

}  // namespace rankscope::launch
