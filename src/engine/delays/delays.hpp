// Follows every wait back to the delays that began it. docs/architecture.md has the method.
#pragma once

#include "engine/delays/charges.hpp"

namespace rankscope {

/// The waits whose chains mostly end at one rank.
struct Symptoms {
  std::map<std::pair<uint32_t, WaitKind>, Time> by_site;
  std::vector<int> ranks;  ///< in order
};

/// Empty, it takes every wait.
using WaitFilter = std::function<bool(SiteId, WaitKind)>;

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
