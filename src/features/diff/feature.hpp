// What changed between two runs, or between two sets of repeated runs.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command diff_command();

inline Feature diff_feature() { return {.commands = {diff_command}}; }

}  // namespace rankscope
