#include "engine/time/samples.hpp"

#include "base/names.hpp"
#include "base/runtime_libraries.hpp"

namespace rankscope {

FrameId own_frame(const Trace& trace, FrameId frame) {
  for (FrameId outer = frame; outer.exists(); outer = trace.frames[outer].parent)
    if (const LocationId place = trace.frames[outer].location;
        place != 0 && !is_runtime_library(trace.locations[place].module))
      return outer;
  return frame;
}

std::vector<Time> sampled_time(const Trace& trace, const Selection& selection) {
  std::vector<Time> innermost(trace.frames.size());
  for (const int rank : selection.ranks())
    for (const Sample& sample : trace.ranks[rank].samples)
      if (selection.contains(rank, sample.time)) innermost[sample.frame] += trace.sample_period;
  std::vector<Time> own(innermost.size());
  for (size_t frame = 0; frame < innermost.size(); ++frame)
    if (innermost[frame] > 0) own[own_frame(trace, FrameId(frame))] += innermost[frame];
  return own;
}

std::string function_around(const Location& location) {
  if (!location.caller.empty()) return location.caller;
  const std::string& file = location.file.empty() ? location.module : location.file;
  return file.empty() ? "(unknown)" : "(" + short_site(file) + ")";
}

}  // namespace rankscope
