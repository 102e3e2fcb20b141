// The parts of the command's report.
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// All patterns, or the one of that name, which may fix parameters.
Report describe_library(const Library& library, const std::optional<std::string>& name);

/// A row for each run, or for each instance. The table shares `found`.
Table instances_table(const std::shared_ptr<const Found>& found, bool each);

/// Adds the table, and the same for people as the summary.
void add_outline(const Found& found, Report& report);

/// Adds the table and, for each expectation that is not met, a finding and a failed check.
void check_expectations(const Found& found, const Request& request, Report& report);

/// Adds the table of breaks, and a finding for each of the first broken instances.
void add_breaks(const Found& found, Report& report);

/// One for each pattern and site; costliest first.
std::vector<Finding> find_hand_written(const Found& found);

}  // namespace rankscope::patterns
