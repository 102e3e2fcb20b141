// The table of instances, in runs of fellows that follow one another.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// A row for each run, or for each instance. The table shares `found`.
Table instances_table(const std::shared_ptr<const Found>& found, bool each);

}  // namespace rankscope::patterns
