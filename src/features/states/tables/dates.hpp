// Dates and times of day as ISO 8601 writes them.
#pragma once

#include <optional>
#include <string_view>

#include "base/quantity.hpp"

namespace rankscope::state_table {

/// The time since 1970 of "2024-01-31T10:00:05.25+01:00". A space may stand for the T, and parts may be left
/// off the end. Without a zone it is UTC.
std::optional<Time> time_of_date(std::string_view text);

}  // namespace rankscope::state_table
