// How long an exchange takes, by the replay's model.
#pragma once

#include "engine/replay/machine.hpp"
#include "features/mesh/history/measures.hpp"

namespace rankscope::balance {

/// All parts, which lie on those nodes, post their receives and sends at once and wait for them. Gives the
/// seconds until the last is done.
double time_of_exchange(std::span<const mesh::Traffic> traffic, const simulation::Machine& machine,
                        const std::vector<int>& nodes);

}  // namespace rankscope::balance
