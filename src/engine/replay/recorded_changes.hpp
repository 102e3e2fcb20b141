// What a replay of the run as it was recorded starts from.
#pragma once

#include "engine/replay/replay.hpp"

namespace rankscope {

/// No change, but for the recorder's own cost.
simulation::Changes recorded_changes(const Trace& trace);

}  // namespace rankscope
