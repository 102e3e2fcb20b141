// Time by function and by call site.
#pragma once

#include "analysis/common/command.hpp"

namespace rankscope {

Command profile_command();

}  // namespace rankscope
