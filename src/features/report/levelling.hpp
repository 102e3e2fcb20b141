// The fixes for a delay, as changes to a replay's computation.
#pragma once

#include "engine/delays/charges.hpp"
#include "engine/replay/scalings.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// Each is empty if it cannot be modelled.
struct Levelling {
  Scalings trimmed;   ///< the slow ranks spend only as long in the code as the others do on average
  Scalings balanced;  ///< the ranks that run the code share its work evenly
};

/// For the selected computation in the function or interval of `item`, or in all code if that is null. If
/// the sorted `slow` ranks are steadily slower, each rank gets one factor, which leaves the run's noise as it
/// is. Otherwise each iteration is levelled apart.
Levelling level_computation(const Run& run, const Item* item, const std::vector<int>& slow);

}  // namespace rankscope
