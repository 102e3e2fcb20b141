#include "engine/delays/critical_path.hpp"

#include "engine/delays/chains.hpp"
#include "engine/time/efficiency.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {
namespace {

/// Of the rank that got to its end last: its main thread, or a stream that outlasted it.
std::optional<uint32_t> last_timeline(const Timelines& timelines) {
  std::optional<uint32_t> last;
  Time latest = -1;
  for (size_t number = 0; number < timelines.trace.ranks.size(); ++number) {
    const Rank& rank = timelines.trace.ranks[number];
    const auto finalize = find_lifetime_call(timelines.trace, rank, FunctionClass::finalize);
    const Time end = finalize ? finalize->enter : rank.last_seen;
    if (rank.threads.empty() || end <= latest) continue;
    latest = end;
    last = timelines.ids.of(static_cast<int>(number), finalize ? 0 : last_to_end(rank));
  }
  return last;
}

/// A thread that mostly computes between its polls is not held up by them.
bool holds_up(const Rank& rank, const Wait& wait) {
  return 2 * length_of(rank, wait) >= wait.interval.length();
}

std::vector<PathStep> walk_back(const Timelines& timelines, Interval span) {
  std::vector<PathStep> steps;
  const auto start = last_timeline(timelines);
  if (!start) return steps;
  std::vector<size_t> waits_left;
  waits_left.reserve(timelines.threads.size());
  for (const Timeline& timeline : timelines.threads) waits_left.push_back(timeline.waits.size());
  uint32_t index = *start;
  for (Time now = span.end; now > span.begin;) {
    const Timeline& timeline = timelines.threads[index];
    const Rank& rank = timelines.trace.ranks[timeline.rank];
    // Each wait is used at most once, so the walk ends even if the trace contradicts itself.
    size_t& left = waits_left[index];
    while (left > 0 &&
           (timeline.waits[left - 1].interval.begin >= now || !holds_up(rank, timeline.waits[left - 1])))
      --left;
    const Wait* wait = left > 0 ? &timeline.waits[--left] : nullptr;
    const Time since = wait != nullptr ? std::clamp(wait->interval.end, span.begin, now) : span.begin;
    if (since < now) steps.push_back({index, {since, now}});
    now = since;
    if (wait != nullptr) index = timelines.cause_of(*wait);
  }
  std::ranges::reverse(steps);
  return steps;
}

}  // namespace

std::vector<PathStep> find_critical_path(const Timelines& timelines) {
  const Interval span = measured_span(timelines.trace);
  return from_leader([&] { return walk_back(timelines, span); });
}

std::vector<Charges> charge_steps(const Timelines& timelines, std::span<const PathStep> steps,
                                  const Selection& selection) {
  std::vector<std::vector<PathStep>> by_rank(timelines.trace.ranks.size());
  for (const PathStep& step : steps) by_rank[timelines.threads[step.timeline].rank].push_back(step);
  return share_out(by_rank.size(), [&](size_t number) {
    Charges charges;
    const int rank = static_cast<int>(number);
    if (!selection.has_rank(rank)) return charges;
    ActivityTimes tally(timelines.activities.size());
    size_t hint = 0, sample_hint = 0;
    for (const PathStep& step : by_rank[rank]) {
      const Timeline& timeline = timelines.threads[step.timeline];
      selection.for_each_part(rank, step.interval, [&](Interval part) {
        timeline.tally(part, 1, tally, hint);
        score_samples(timeline.samples_in(part, sample_hint),
                      static_cast<double>(timelines.trace.sample_period), {},
                      [&](FrameId frame, const Score& score) { charges.by_frame[frame].add(score); });
      });
    }
    for (const uint32_t activity : tally.used())
      charges.by_activity[activity].all = static_cast<double>(tally[activity]);
    return charges;
  });
}

}  // namespace rankscope
