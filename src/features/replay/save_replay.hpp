// `replay --save`: the simulated run as a trace of its own.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// `replay`, with the options added.
Command replay_with_save_command();

}  // namespace rankscope
