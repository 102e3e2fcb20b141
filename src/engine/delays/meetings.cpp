#include "engine/delays/meetings.hpp"

#include "base/parallel.hpp"
#include "engine/time/thread_times.hpp"
#include "trace/model/dependencies.hpp"

namespace rankscope {
namespace {

/// When the team was last together before that call: at a barrier, or at its start. 0 if that is far back.
Time last_gathering(const Trace& trace, const Rank& rank, const Timeline& timeline, CallId call) {
  constexpr uint32_t furthest_back = 64;
  const uint32_t first = std::max<uint32_t>(rank.threads[timeline.thread].first_call,
                                            call - std::min<uint32_t>(call, furthest_back));
  for (uint32_t id = call; id-- > first;) {
    const Call& earlier = rank.calls[id];
    const Construct construct = trace.construct_of(earlier);
    if (construct == Construct::fork) return earlier.enter;
    if ((construct == Construct::barrier && !earlier.is(Call::summed)) || construct == Construct::idle)
      return released_at(trace, rank, earlier);
  }
  return 0;
}

}  // namespace

Meetings::Meetings(const Timelines& timelines)
    : timelines_(timelines), wait_ends_(timelines.threads.size()), sorted_groups_(timelines.trace.groups) {
  for (std::vector<int>& group : sorted_groups_) std::ranges::sort(group);
  for_each_in_parallel(wait_ends_.size(), [&](size_t timeline) {
    for (const Wait& wait : timelines.threads[timeline].waits)
      wait_ends_[timeline][timelines.cause_of(wait)].push_back(wait.interval.end);
  });
}

Column<Time> Meetings::before_waits_of(uint32_t index) const {
  struct Partner {
    const Column<Time>* its_waits = nullptr;
    size_t hint = 0;
    Time last_own_wait = 0;
  };
  const Timeline& timeline = timelines_.threads[index];
  if (timeline.waits.empty()) return {};
  const Rank& rank = timelines_.trace.ranks[timeline.rank];
  const Column<Gathering> gatherings = gatherings_of(timelines_.trace, rank, rank.threads[timeline.thread]);
  std::unordered_map<uint32_t, Partner> partners;
  size_t passed = 0;
  Column<Time> meetings;
  meetings.reserve(timeline.waits.size());
  for (const Wait& wait : timeline.waits) {
    const Time now = wait.interval.begin;
    const uint32_t other = timelines_.cause_of(wait);
    const auto [entry, is_new] = partners.try_emplace(other);
    Partner& partner = entry->second;
    if (is_new && wait_ends_[other].contains(index)) partner.its_waits = &wait_ends_[other].at(index);
    Time met = std::min(now, std::exchange(partner.last_own_wait, wait.interval.end));
    if (const Column<Time>* ends = partner.its_waits) {
      partner.hint = gallop(ends->size(), partner.hint, [&](size_t i) { return (*ends)[i] > now; });
      if (partner.hint > 0) met = std::max(met, (*ends)[partner.hint - 1]);
    }
    passed = gallop(gatherings.size(), passed, [&](size_t i) { return gatherings[i].time > now; });
    constexpr size_t furthest_back = 8;
    for (size_t i = passed; i > 0 && passed - i < furthest_back && gatherings[i - 1].time > met; --i)
      if (std::ranges::binary_search(sorted_groups_[gatherings[i - 1].group], wait.cause.rank))
        met = gatherings[i - 1].time;
    if (wait.kind == WaitKind::wait_at_thread_barrier)
      met = std::max(met, last_gathering(timelines_.trace, rank, timeline, wait.call));
    meetings.push_back(met);
  }
  return meetings;
}

}  // namespace rankscope
