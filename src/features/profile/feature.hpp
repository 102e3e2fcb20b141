// Time by function, call site, call path, phase and iteration.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command profile_command();

}  // namespace rankscope
