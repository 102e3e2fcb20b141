// Waiting, summed by kind, rank and site.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command waits_command();

std::vector<Finding> find_window_polling(const Run& run);

inline Feature waits_feature() { return {.commands = {waits_command}, .faults = find_window_polling}; }

}  // namespace rankscope
