// What is worth saying about the instances: where one broke, and which ones a single MPI call could replace.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// Adds the table of breaks, and a finding for each of the first broken instances.
void add_breaks(const Found& found, Report& report);

/// One for each pattern and site; costliest first.
std::vector<Finding> find_hand_written(const Found& found);

}  // namespace rankscope::patterns
