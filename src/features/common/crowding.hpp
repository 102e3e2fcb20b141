// Signs that the machine, and not the program, is at fault.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// Ranks that share cores, and ranks that other work kept from theirs.
std::vector<Finding> find_machine_faults(const Run& run);

}  // namespace rankscope
