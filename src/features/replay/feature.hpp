// What a run would take on another machine, or after a fix.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command replay_command();

/// The command, but for --save.
Report analyse_replay(const Request& request);

inline Feature replay_feature() { return {.commands = {replay_command}}; }

}  // namespace rankscope
