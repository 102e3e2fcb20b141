// Follows every wait back to the delays that began it. docs/causes.md explains the method.
#pragma once

#include <set>

#include "analysis/causes/charges.hpp"

namespace rankscope {

/// The waits whose chains mostly end at one rank.
struct Symptoms {
  std::map<std::pair<uint32_t, WaitKind>, Time> by_site;
  std::set<int> ranks;
  Interval worst;
};

struct Delays {
  std::vector<Charges> charges;    ///< by rank; they add up to the selected waiting
  std::vector<Symptoms> symptoms;  ///< by rank
};

Delays find_delays(const Activities& activities, const Selection& selection);

}  // namespace rankscope
