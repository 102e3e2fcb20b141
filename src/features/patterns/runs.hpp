// Instances in the order in which one place in the code made them, and the table of their runs.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// The instances of one `Placed` that begin at one site, in order, with the broken ones in their places.
using Series = std::vector<InstanceId>;

std::vector<Series> find_series(const Found& found);

/// A row for each run of a series, or for each instance. The table shares `found`.
Table instances_table(const std::shared_ptr<const Found>& found, const std::vector<Series>& all, bool each);

}  // namespace rankscope::patterns
