// Every call, in order of time.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command events_command();

inline Feature events_feature() { return {.commands = {events_command}}; }

}  // namespace rankscope
