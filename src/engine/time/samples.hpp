// The computation between MPI calls, as the samples show it.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

/// The innermost frame that is the user's own, and not a runtime library's.
FrameId own_frame(const Trace& trace, FrameId frame);

/// The selected samples' time, by their own frame.
std::vector<Time> sampled_time(const Trace& trace, const Selection& selection);

struct SampledFunction {
  std::string name;
  LocationId line;  ///< its hottest
  Time time = 0;
};

/// The functions of a `sampled_time`, hottest first.
std::vector<SampledFunction> sampled_functions(const Trace& trace, const std::vector<Time>& by_frame);

/// The function around a location, or failing that its module.
std::string function_around(const Location& location);

}  // namespace rankscope
