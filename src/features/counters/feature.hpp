// `counters`: the metrics that a trace holds, such as hardware counters, memory and power.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command counters_command();

inline Feature counters_feature() { return {.commands = {counters_command}}; }

}  // namespace rankscope
