// A mesh's cost, balance, cut and adaptation, step by step, as it was recorded.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command mesh_command();

}  // namespace rankscope
