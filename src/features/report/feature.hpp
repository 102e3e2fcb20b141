// The `report` command: one screen, with the findings of every analysis that applies, costliest first.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command report_command();

}  // namespace rankscope
