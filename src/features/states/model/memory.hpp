// Whether the next state depends on more than the present one, and the higher-order model if it does.
#pragma once

#include "features/states/model/batches.hpp"

namespace rankscope::model {

constexpr size_t highest_order = 5;

struct Memory {
  Check check;                    ///< its effect is in bits a transition
  std::vector<Context> contexts;  ///< none if it passed
};

/// Each order is fitted to the even batches and scored on the odd ones, and the other way round. Unlike a
/// likelihood ratio, that is misled neither by sparse tables nor by entities that move together.
Memory test_memory(const Observed& observed);

}  // namespace rankscope::model
