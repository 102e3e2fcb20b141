// A run read as known patterns of communication.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command patterns_command();

/// Those that take at least 1% of the ranks' time; costliest first.
std::vector<Finding> find_hand_written_collectives(const Run& run);

}  // namespace rankscope
