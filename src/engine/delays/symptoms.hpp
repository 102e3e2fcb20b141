// Where the waiting that each rank began shows itself.
#pragma once

#include <map>

#include "engine/delays/chains.hpp"

namespace rankscope {

/// The waits whose chains mostly end at one rank.
struct Symptoms {
  std::map<std::pair<uint32_t, WaitKind>, Time> by_site;
  std::vector<int> ranks;  ///< in order
};

/// By rank.
std::vector<Symptoms> find_symptoms(const Chains& chains, const Selection& selection,
                                    const WaitFilter& counts);

}  // namespace rankscope
