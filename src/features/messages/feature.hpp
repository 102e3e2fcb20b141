// Who sent how much to whom.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command messages_command();

}  // namespace rankscope
