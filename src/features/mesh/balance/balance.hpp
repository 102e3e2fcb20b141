// Replays a mesh's steps through load balancers, and predicts the time that each would give.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command balance_command();

}  // namespace rankscope
