// Compares the last part of a long run with its start, across the middle that `record --max-size` dropped.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// A finding if the same calls clearly take longer to come in the last part, with the code that has slowed.
std::vector<Finding> find_slowdown(const Run& run);

}  // namespace rankscope
