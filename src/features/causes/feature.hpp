// Which rank and code cost the others their waiting, and what lay on the critical path.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command causes_command();

inline Feature causes_feature() { return {.commands = {causes_command}}; }

}  // namespace rankscope
