// The chains of waits that lead back to each delay. They are the same for every selection.
#pragma once

#include "engine/delays/links.hpp"

namespace rankscope {

/// A result of the engine.
struct Chains {
  explicit Chains(const Engine& engine);

  const Timelines& timelines;
  WaitLinks links;
  std::vector<int> roots;  ///< by the place of each link, the rank at the end of its chain
};

}  // namespace rankscope
