// Time by function, call site, call path, phase and iteration.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command profile_command();

inline Feature profile_feature() { return {.commands = {profile_command}}; }

}  // namespace rankscope
