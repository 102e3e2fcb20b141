// Whether a replay is good enough to predict from, and how far its predictions may be off.
#pragma once

#include "engine/engine.hpp"
#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

/// A replay that misses its own recording by more predicts nothing.
constexpr double trusted_error = 0.1;

/// `replayed` / `recorded` - 1, or 0 if no time was recorded.
double replay_error(Time replayed, Time recorded);

/// Did the fit find no costs of communication, though there are several ranks? The machine then says nothing
/// of the network.
bool fit_failed(const Trace& trace, const Machine& fitted);

/// The share by which another run's time may differ, with odds of 95%, as the scatter of this one's
/// iterations tells. 0 with fewer than five.
double noise_between_runs(const Engine& engine);

}  // namespace rankscope::simulation
