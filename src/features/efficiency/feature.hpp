// The `efficiency` command.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command efficiency_command();

}  // namespace rankscope
