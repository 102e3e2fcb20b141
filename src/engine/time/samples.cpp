#include "engine/time/samples.hpp"

#include <map>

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

std::vector<SampledFunction> sampled_functions(const Trace& trace, const std::vector<Time>& by_frame) {
  std::map<std::string, std::map<uint32_t, Time>> lines;
  for (size_t frame = 0; frame < by_frame.size(); ++frame)
    if (const LocationId line = trace.frames[frame].location; by_frame[frame] > 0)
      lines[function_around(trace.locations[line])][line] += by_frame[frame];
  std::vector<SampledFunction> all;
  for (const auto& [name, times] : lines) {
    const auto hottest = std::ranges::max_element(times, {}, [](const auto& line) { return line.second; });
    all.push_back({name, LocationId(hottest->first)});
    for (const auto& [line, time] : times) all.back().time += time;
  }
  std::ranges::stable_sort(all, std::greater(), &SampledFunction::time);
  return all;
}

std::string function_around(const Location& location) {
  if (!location.caller.empty()) return location.caller;
  const std::string& file = location.file.empty() ? location.module : location.file;
  return file.empty() ? "(unknown)" : "(" + short_site(file) + ")";
}

}  // namespace rankscope
