// Findings on why GPUs do not compute, and the fixes for a run with GPUs or gloo.
#pragma once

#include "engine/delays/charges.hpp"
#include "engine/replay/scalings.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// Of the findings whose gain is that of an ideal network.
inline constexpr const char* exposed_communication = "exposed_communication";

/// `losses` are the findings so far, whose causes may already explain uneven GPUs.
std::vector<Finding> find_device_losses(const Run& run, const std::vector<Finding>& losses);

struct DeviceFix {
  const char* name;
  const char* condition;  ///< to follow "if"
  Scalings scalings;
};

/// `item` is the largest of a cause, and else null. Empty if no change of computation fits the finding.
std::vector<DeviceFix> device_fixes(const Run& run, const Finding& finding, const Item* item);

}  // namespace rankscope
