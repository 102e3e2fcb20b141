// Who sent how much to whom.
#pragma once

#include "analysis/common/command.hpp"

namespace rankscope {

Command messages_command();

}  // namespace rankscope
