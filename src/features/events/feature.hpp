// Every call, in order of time.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command events_command();

}  // namespace rankscope
