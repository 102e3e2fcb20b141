// The one list of the names of units of time, for options, machine files, recipes and tables.
#pragma once

#include <optional>
#include <string_view>

namespace rankscope {

/// Of "ms", "msec", "Milliseconds" and the like, in any letter case.
std::optional<double> nanoseconds_in(std::string_view unit);

}  // namespace rankscope
