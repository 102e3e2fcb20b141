#include "engine/delays/critical_path.hpp"

#include "base/parallel.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope {
namespace {

/// The main thread of the rank that got to its end last.
std::optional<uint32_t> last_timeline(const Timelines& activities) {
  std::optional<uint32_t> last;
  Time latest = -1;
  for (size_t number = 0; number < activities.trace.ranks.size(); ++number) {
    const Rank& rank = activities.trace.ranks[number];
    const auto finalize = find_lifetime_call(activities.trace, rank, FunctionClass::finalize);
    const Time end = finalize ? finalize->enter : rank.last_seen;
    if (rank.threads.empty() || end <= latest) continue;
    latest = end;
    last = activities.first_timeline[number];
  }
  return last;
}

/// A thread that mostly computes between its polls is not held up by them.
bool holds_up(const Rank& rank, const Wait& wait) {
  return 2 * rank.busy_part(rank.calls[wait.call], wait.interval.length()) >= wait.interval.length();
}

}  // namespace

std::vector<PathStep> find_critical_path(const Timelines& activities) {
  const Interval span = measured_span(activities.trace);
  std::vector<PathStep> steps;
  const auto start = last_timeline(activities);
  if (!start) return steps;
  std::vector<size_t> waits_left;
  waits_left.reserve(activities.timelines.size());
  for (const Timeline& timeline : activities.timelines) waits_left.push_back(timeline.waits.size());
  uint32_t index = *start;
  for (Time now = span.end; now > span.begin;) {
    const Timeline& timeline = activities.timelines[index];
    const Rank& rank = activities.trace.ranks[timeline.rank];
    // Each wait is used at most once, so the walk ends even if the trace contradicts itself.
    size_t& left = waits_left[index];
    while (left > 0 &&
           (timeline.waits[left - 1].interval.begin >= now || !holds_up(rank, timeline.waits[left - 1])))
      --left;
    const Wait* wait = left > 0 ? &timeline.waits[--left] : nullptr;
    const Time since = wait != nullptr ? std::clamp(wait->interval.end, span.begin, now) : span.begin;
    if (since < now) steps.push_back({index, {since, now}});
    now = since;
    if (wait != nullptr) index = activities.timeline_of(wait->cause);
  }
  std::ranges::reverse(steps);
  return steps;
}

std::vector<Charges> charge_steps(const Timelines& activities, std::span<const PathStep> steps,
                                  const Selection& selection) {
  std::vector<std::vector<PathStep>> by_rank(activities.trace.ranks.size());
  for (const PathStep& step : steps) by_rank[activities.timelines[step.timeline].rank].push_back(step);
  return map_in_parallel(by_rank.size(), [&](size_t number) {
    Charges charges;
    const int rank = static_cast<int>(number);
    if (!selection.has_rank(rank)) return charges;
    ActivityTimes tally(activities.all.size());
    size_t hint = 0;
    for (const PathStep& step : by_rank[rank]) {
      const Timeline& timeline = activities.timelines[step.timeline];
      selection.for_each_part(rank, step.interval, [&](Interval part) {
        timeline.tally(part, 1, tally, hint);
        charges.add_samples(timeline.samples_in(part), static_cast<double>(activities.trace.sample_period));
      });
    }
    for (const uint32_t activity : tally.used())
      charges.by_activity[activity].all = static_cast<double>(tally[activity]);
    return charges;
  });
}

}  // namespace rankscope
