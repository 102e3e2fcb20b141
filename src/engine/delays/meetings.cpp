#include "engine/delays/meetings.hpp"

#include "base/parallel.hpp"

namespace rankscope {

Meetings::Meetings(const Timelines& activities)
    : activities_(activities),
      wait_ends_(activities.timelines.size()),
      sorted_groups_(activities.trace.groups) {
  for (std::vector<int>& group : sorted_groups_) std::ranges::sort(group);
  for_each_in_parallel(wait_ends_.size(), [&](size_t timeline) {
    for (const Wait& wait : activities.timelines[timeline].waits)
      wait_ends_[timeline][activities.timeline_of(wait.cause)].push_back(wait.interval.end);
  });
}

Column<Meetings::Gathering> Meetings::gatherings_of(const Timeline& timeline) const {
  const Trace& trace = activities_.trace;
  const Rank& rank = trace.ranks[timeline.rank];
  const Thread& thread = rank.threads[timeline.thread];
  Column<Gathering> all;
  for (const Participation& part : rank.collectives) {
    const Envelope& envelope = rank.envelope(rank.ops[part.op]);
    const bool holds_all = envelope.kind == OpKind::barrier || envelope.kind == OpKind::all_to_all;
    if (holds_all && !envelope.is(Envelope::nonblocking) && part.blocker.exists() &&
        part.op >= thread.first_op && part.op < thread.end_op)
      all.push_back(
          {trace.posting_call(part.blocker).enter, trace.communicators[envelope.communicator].group});
  }
  if (!std::ranges::is_sorted(all, {}, &Gathering::time)) std::ranges::sort(all, {}, &Gathering::time);
  return all;
}

Column<Time> Meetings::before_waits_of(uint32_t index) const {
  struct Partner {
    const Column<Time>* its_waits = nullptr;
    size_t hint = 0;
    Time last_own_wait = 0;
  };
  const Timeline& timeline = activities_.timelines[index];
  const Column<Gathering> gatherings = gatherings_of(timeline);
  std::unordered_map<uint32_t, Partner> partners;
  size_t passed = 0;
  Column<Time> meetings;
  meetings.reserve(timeline.waits.size());
  for (const Wait& wait : timeline.waits) {
    const Time now = wait.interval.begin;
    const uint32_t other = activities_.timeline_of(wait.cause);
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
