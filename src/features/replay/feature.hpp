// What a run would take on another machine, or after a fix.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command replay_command();

}  // namespace rankscope
