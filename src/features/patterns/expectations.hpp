// --expect: is a pattern there, unbroken, in each visit to a phase?
#pragma once

#include "features/patterns/found.hpp"

namespace rankscope::patterns {

/// Adds the table and, for each expectation that is not met, a finding and a failed check.
void check_expectations(const Found& found, const Request& request, Report& report);

}  // namespace rankscope::patterns
