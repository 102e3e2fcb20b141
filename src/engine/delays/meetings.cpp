#include "engine/delays/meetings.hpp"

#include <unordered_map>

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

/// A value for each timeline that is asked for, which is mostly the same as the last time.
template <class Value>
class ByTimeline {
 public:
  template <class Make>
  [[gnu::always_inline]] Value& at(uint32_t timeline, const Make& make) {
    if (last_ == nullptr || last_->first != timeline) {
      const auto [entry, is_new] = all.try_emplace(timeline);
      if (is_new) entry->second = make();
      last_ = &*entry;
    }
    return last_->second;
  }

  std::unordered_map<uint32_t, Value> all;

 private:
  std::pair<const uint32_t, Value>* last_ = nullptr;
};

}  // namespace

/// Another timeline's waits for this one.
struct Meetings::Partner {
  const Wait* waits = nullptr;
  const uint32_t* chosen = nullptr;  ///< null for all
  size_t count = 0, hint = 0;
  Time last_own_wait = 0;

  Time end_of(size_t wait) const { return waits[chosen != nullptr ? chosen[wait] : wait].interval.end; }
};

Meetings::Meetings(const Timelines& timelines)
    : timelines_(timelines), sorted_groups_(timelines.trace.groups) {
  for (std::vector<int>& group : sorted_groups_) std::ranges::sort(group);
  by_cause_ = share_out(timelines.threads.size(),
                        [&](size_t index) { return sort_by_cause(timelines.threads[index]); });
  const Trace& trace = timelines.trace;
  for (const Interval own : share_out(trace.ranks.size(), [&](size_t rank) {
         const auto init = find_lifetime_call(trace, trace.ranks[rank], FunctionClass::init);
         return init ? Interval{init->enter, init->leave} : Interval();
       }))
    in_init_.push_back(own);
}

Meetings::ByCause Meetings::sort_by_cause(const Timeline& timeline) const {
  ByTimeline<uint32_t> places;
  const auto place_of = [&](const Wait& wait) __attribute__((always_inline)) -> uint32_t& {
    return places.at(timelines_.cause_of(wait), [] { return 0U; });
  };
  for (const Wait& wait : timeline.waits) ++place_of(wait);
  ByCause sorted;
  for (const auto& [cause, count] : places.all) sorted.causes.push_back(cause);
  std::ranges::sort(sorted.causes);
  sorted.firsts.push_back(0);
  for (const uint32_t cause : sorted.causes)
    sorted.firsts.push_back(sorted.firsts.back() + std::exchange(places.all[cause], sorted.firsts.back()));
  if (sorted.causes.size() < 2) return sorted;
  sorted.waits.resize(timeline.waits.size());
  for (uint32_t i = 0; i < timeline.waits.size(); ++i) sorted.waits[place_of(timeline.waits[i])++] = i;
  return sorted;
}

Meetings::Partner Meetings::partner_of(uint32_t index, uint32_t other) const {
  const auto& [causes, firsts, waits] = by_cause_[other];
  const size_t place = std::ranges::lower_bound(causes, index) - causes.begin();
  if (place == causes.size() || causes[place] != index) return {};
  return {timelines_.threads[other].waits.data(), waits.empty() ? nullptr : &waits[firsts[place]],
          firsts[place + 1] - firsts[place]};
}

Column<Time> Meetings::before_waits_of(uint32_t index) const {
  const Timeline& timeline = timelines_.threads[index];
  if (timeline.waits.empty()) return {};
  const Rank& rank = timelines_.trace.ranks[timeline.rank];
  const Column<Gathering> gatherings = gatherings_of(timelines_.trace, rank, rank.threads[timeline.thread]);
  ByTimeline<Partner> partners;
  size_t passed = 0;
  Column<Time> meetings;
  meetings.reserve(timeline.waits.size());
  for (const Wait& wait : timeline.waits) {
    const Time now = wait.interval.begin;
    const uint32_t other = timelines_.cause_of(wait);
    Partner& partner = partners.at(other, [&] {
      Partner found = partner_of(index, other);
      const Interval both = in_init_[timeline.rank].within(in_init_[wait.cause.rank]);
      if (wait.cause.rank != timeline.rank && both.begin <= both.end) found.last_own_wait = both.end;
      return found;
    });
    Time met = std::min(now, std::exchange(partner.last_own_wait, wait.interval.end));
    partner.hint = gallop(partner.count, partner.hint, [&](size_t i) { return partner.end_of(i) > now; });
    if (partner.hint > 0) met = std::max(met, partner.end_of(partner.hint - 1));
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
