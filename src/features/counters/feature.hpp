// `counters`: the metrics that a trace holds, such as hardware counters, memory and power.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

Command counters_command();

}  // namespace rankscope
