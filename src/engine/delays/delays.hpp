// Follows every wait back to the delays that began it. docs/architecture.md has the method.
#pragma once

#include "engine/delays/charges.hpp"
#include "engine/delays/symptoms.hpp"

namespace rankscope {

/// A result of the engine.
struct Delays {
  Delays(const Engine& engine, const Selection& selection, const WaitFilter& counts = {});

  std::vector<Charges> charges;    ///< by rank; they add up to the selected waiting
  std::vector<Symptoms> symptoms;  ///< by rank
};

/// Those of the waits between ranks alone, which are still followed through the threads.
struct RankDelays : Delays {
  RankDelays(const Engine& engine, const Selection& selection);
};

}  // namespace rankscope
