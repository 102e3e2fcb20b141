// The computation between MPI calls, as the samples show it.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// The innermost frame that is the user's own, and not a runtime library's.
FrameId own_frame(const Trace& trace, FrameId frame);

/// The selected samples' time, by their own frame.
std::vector<Time> sampled_time(const Trace& trace, const Selection& selection);

/// The function around a location, or failing that its module.
std::string function_around(const Location& location);

/// A row for each sampled function, with its hottest line, largest first.
Table computation_table(const Trace& trace, const std::vector<Time>& by_frame);

}  // namespace rankscope
