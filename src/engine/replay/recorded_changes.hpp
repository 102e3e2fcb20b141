// What a replay of the run as it was recorded starts from.
#pragma once

#include "engine/replay/replay.hpp"

namespace rankscope {

/// No change, but for the recorder's own cost. `recorded_on` is as in `Changes`.
simulation::Changes recorded_changes(const Trace& trace, std::optional<simulation::Machine> recorded_on);

}  // namespace rankscope
