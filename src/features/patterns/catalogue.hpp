// The patterns themselves, with no trace: --list and --show.
#pragma once

#include "features/patterns/plan.hpp"

namespace rankscope::patterns {

/// All of them, or the one of that name, which may fix parameters.
Report describe_library(const Library& library, const std::optional<std::string>& name);

}  // namespace rankscope::patterns
