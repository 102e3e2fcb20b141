// The patterns themselves, with no trace: --list and --show.
#pragma once

#include "features/patterns/plan.hpp"

namespace rankscope::patterns {

Report list_patterns(const Library& library);

/// `name` may fix parameters.
Report show_pattern(const Library& library, const std::string& name);

}  // namespace rankscope::patterns
