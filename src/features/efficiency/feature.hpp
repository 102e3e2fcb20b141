// The `efficiency` command.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command efficiency_command();

inline Feature efficiency_feature() { return {.commands = {efficiency_command}}; }

}  // namespace rankscope
