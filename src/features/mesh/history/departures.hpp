// Elements that leave a rank within a step. Only all ranks together tell where they went.
#pragma once

#include <functional>

#include "features/mesh/history/stream.hpp"

namespace rankscope::mesh {

/// The element `heir` takes `share` of a departure's costs.
struct Handover {
  Departure* departure;
  int32_t rank;
  uint64_t heir;
  float share;
};

/// The heir of one that moved is itself, on its new rank. If that rank refined or coarsened it, the heirs are
/// what came of it. One that was removed is its own heir too, though no rank holds it.
std::vector<Handover> follow_departures(std::vector<Stream>& streams,
                                        const std::function<bool(uint64_t id)>& is_held);

/// Complains of each claim to an element that no other rank gave up or made in this step.
void check_claims(const std::vector<Stream>& streams, Complaints& complaints);

}  // namespace rankscope::mesh
