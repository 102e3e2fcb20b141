#include "engine/delays/meetings.hpp"

#include "base/parallel.hpp"
#include "trace/model/dependencies.hpp"

namespace rankscope {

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
    meetings.push_back(met);
  }
  return meetings;
}

}  // namespace rankscope
