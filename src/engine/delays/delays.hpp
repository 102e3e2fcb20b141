// Follows every wait back to the delays that began it. docs/causes.md explains the method.
#pragma once

#include "engine/delays/charges.hpp"
#include "engine/delays/symptoms.hpp"

namespace rankscope {

struct Delays {
  std::vector<Charges> charges;    ///< by rank; they add up to the selected waiting
  std::vector<Symptoms> symptoms;  ///< by rank
};

Delays find_delays(const Timelines& activities, const Selection& selection);

}  // namespace rankscope
