// Waiting, summed by kind, rank and site.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command waits_command();

inline Feature waits_feature() { return {.commands = {waits_command}}; }

}  // namespace rankscope
