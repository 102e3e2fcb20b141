// What changed between two runs, or between two sets of repeated runs.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command diff_command();

}  // namespace rankscope
