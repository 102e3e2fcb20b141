// `io`: what the ranks read and wrote, by file, rank, site and phase, and what that cost.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command io_command();

/// A sentence on the amount of I/O, for other commands; "" if there is none.
std::string mention_io(const Run& run);

}  // namespace rankscope
