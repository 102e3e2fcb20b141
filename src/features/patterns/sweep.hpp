// Takes variants of equal weight through the trace together, and gives each instance its items.
#pragma once

#include "features/patterns/breaks.hpp"

namespace rankscope::patterns {

using Contenders = std::vector<std::unique_ptr<Contender>>;

/// Earlier contenders win ties. Unless it `is_last`, chance finds are given up. Only those contenders remain
/// that may need another turn. True if the lines of the instances have messages left on the same channels.
bool sweep(Claims& claims, Contenders& contenders, Breaks breaks, bool is_last);

}  // namespace rankscope::patterns
