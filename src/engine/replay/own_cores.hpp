// The run as it would have been with a core for each thread, and no probes.
#pragma once

#include "engine/replay/replay.hpp"

namespace rankscope {

/// Takes the time without a core, and that of probes, out of `changes`, which has no scalings yet.
void give_own_cores(const Trace& trace, simulation::Changes& changes);

/// The largest share of the run for which a thread had no core or was in probes, if that is so much that the
/// recorded time is no check of a prediction.
std::optional<double> crowded_share(const Trace& trace);

}  // namespace rankscope
