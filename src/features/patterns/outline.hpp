// A whole trace in a few lines.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// Adds the table, and the same for people as the summary.
void add_outline(const Found& found, Report& report);

}  // namespace rankscope::patterns
