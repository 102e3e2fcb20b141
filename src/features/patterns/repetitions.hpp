// Adds to an instance as many repetitions of its `optional` and `repeat` blocks as follow in the trace.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

struct Repetitions {
  std::vector<std::pair<int32_t, uint32_t>> taken;  ///< slots and their items, those outside blocks too
  /// If the whole then breaks a rule, the slot and item after which to search again.
  std::optional<std::pair<int32_t, uint32_t>> fault;
};

Repetitions take_repetitions(const Layout& layout, const Positions& plain, uint32_t gap);

}  // namespace rankscope::patterns
