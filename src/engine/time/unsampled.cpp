#include "engine/time/unsampled.hpp"

#include <map>

#include "base/runtime_libraries.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/samples.hpp"

namespace rankscope {

uint32_t activity_at(const Timeline& timeline, Time time) {
  const auto piece = timeline.piece_at(time);
  return piece ? timeline.known[timeline.activities[*piece]] : UINT32_MAX;
}

Glimpsed::Glimpsed(const Timelines& timelines, const Selection& selection, std::span<const int> ranks,
                   resources::Glimpse::Kind kind)
    : timelines_(timelines) {
  const Trace& trace = timelines.trace;
  for (const int rank : ranks) {
    const Timeline& timeline = timelines.threads[timelines.ids.of(rank, 0)];
    const resources::Glimpses glimpses(trace.ranks[rank]);
    const Interval span = active_span(trace, trace.ranks[rank], {0, trace.duration});
    for (size_t row = 0; row < glimpses.size(); ++row) {
      const Time time = glimpses.interval(row).begin;
      const uint32_t activity = activity_at(timeline, time);
      if (glimpses[row].kind != kind || activity == UINT32_MAX || time < span.begin || time >= span.end ||
          !selection.contains(rank, time))
        continue;
      const LocationId line = trace.frames[own_frame(trace, glimpses[row].frame)].location;
      if (timelines.activities[activity].computes() && line != 0 &&
          !is_runtime_library(trace.locations[line].module))
        seen_.push_back({time, activity, line});
    }
  }
}

std::optional<LocationId> Glimpsed::line(const Activity* within) const {
  const Trace& trace = timelines_.trace;
  std::map<std::string, std::map<uint32_t, size_t>> counts;
  std::map<std::string, size_t> totals;
  for (const auto& [time, number, line] : seen_) {
    const Activity& activity = timelines_.activities[number];
    if (within != nullptr && std::tie(activity.kind, activity.site, activity.next) !=
                                 std::tie(within->kind, within->site, within->next))
      continue;
    const std::string function = function_around(trace.locations[line]);
    ++counts[function][line];
    ++totals[function];
  }
  if (totals.empty()) return std::nullopt;
  const auto count = [](const auto& entry) { return entry.second; };
  return LocationId(
      std::ranges::max_element(counts[std::ranges::max_element(totals, {}, count)->first], {}, count)->first);
}

bool Glimpsed::has_any_in(uint32_t activity) const {
  return std::ranges::count(seen_, activity, &Seen::activity) > 0;
}

std::vector<Time> Glimpsed::moments() const {
  std::vector<Time> times(seen_.size());
  std::ranges::transform(seen_, times.begin(), &Seen::time);
  return times;
}

std::vector<LocationId> Glimpsed::lines() const {
  std::vector<LocationId> lines(seen_.size());
  std::ranges::transform(seen_, lines.begin(), &Seen::line);
  std::ranges::sort(lines, std::less());
  return lines;
}

}  // namespace rankscope
