// Notices a run that went bad at some iteration, and stayed so.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// A finding if iterations clearly and lastingly take longer, or are less efficient, than the earlier ones.
std::optional<Finding> find_decline(const Run& run);

}  // namespace rankscope
