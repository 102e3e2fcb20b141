// What a trace holds, and whether it is whole.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command info_command();

}  // namespace rankscope
