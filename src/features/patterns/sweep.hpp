// Takes variants of equal weight through the trace together, and gives each instance its items.
#pragma once

#include "features/patterns/joining.hpp"

namespace rankscope::patterns {

/// Earlier contenders win ties. True if the lines of the instances have messages left on the same channels.
bool sweep(Claims& claims, std::vector<Contender>& contenders, const Terms& terms);

/// Makes its trips instances of a new `Placed`.
Placed& enter_instances(Claims& claims, const Contender& contender);

}  // namespace rankscope::patterns
