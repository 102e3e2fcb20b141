// `counters`: the metrics that a trace holds, such as hardware counters, memory and power.
#pragma once

#include "analysis/common/command.hpp"

namespace rankscope {

Command counters_command();

}  // namespace rankscope
