#include "engine/loops/main_loop.hpp"

#include "base/sharing.hpp"
#include "base/statistics.hpp"
#include "engine/loops/nesting.hpp"

namespace rankscope {
namespace {

/// The rank with the median number of calls, since a master or an idle rank has a rhythm of its own.
std::optional<size_t> reference_rank(const Trace& trace) {
  std::vector<std::pair<size_t, size_t>> counts;
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    if (const size_t calls = trace.ranks[rank].main_calls().size(); calls >= fewest_trips)
      counts.emplace_back(calls, rank);
  if (counts.empty()) return std::nullopt;
  return quantile(std::move(counts), 0.5, std::greater()).second;
}

/// The first trip may compute before its first call, so it gets a usual length where there is room.
std::vector<Interval> intervals_of(const CallSequence& sequence, const Trips& trips) {
  std::vector<Interval> intervals;
  std::vector<Time> lengths;
  intervals.reserve(trips.ends.size());
  lengths.reserve(trips.ends.size());
  Time begin = 0;
  for (const uint32_t end : trips.ends) {
    intervals.push_back({begin, std::max(begin, sequence.at(end).leave)});
    if (intervals.size() > 1) lengths.push_back(intervals.back().length());
    begin = intervals.back().end;
  }
  Interval& first = intervals.front();
  const Time enter = sequence.at(trips.begin).enter;
  if (trips.begin > 0) {
    const Call before = sequence.at(trips.begin - 1);
    first.begin = before.leave <= enter ? before.leave : before.enter;
  }
  first.begin = std::min(enter, std::max(first.begin, first.end - quantile(std::move(lengths), 0.5)));
  return intervals;
}

Places places_of(const CallSequence& sequence, SiteId site) {
  Places places;
  for (size_t place = 0; place < sequence.sites.size(); ++place)
    if (sequence.sites[place] == site) places.push_back(place);
  return places;
}

/// The same trips on another rank, if it calls their closing site in proportion to `theirs`.
std::optional<Trips> transfer(const Trips& trips, const Places& theirs, const CallSequence& sequence,
                              SiteId site) {
  const Places own = places_of(sequence, site);
  if (own.empty()) return std::nullopt;
  Trips same;
  auto next = theirs.begin();
  for (const uint32_t end : trips.ends) {
    next = std::find(next, theirs.end(), end);
    const size_t scaled = (next - theirs.begin() + 1) * own.size();
    if (next == theirs.end() || scaled % theirs.size() != 0) return std::nullopt;
    same.ends.push_back(own[scaled / theirs.size() - 1]);
  }
  same.begin = begin_of_first(sequence, same.ends);
  return same;
}

/// A rank that shows no trips of its own takes those of the reference.
Loop on_all_ranks(const Trace& trace, const CallSequence& reference, Construct construct,
                  const Trips& trips) {
  const SiteId site = reference.sites[trips.ends[trips.ends.size() / 2]];
  const Places places = places_of(reference, site);
  Visits visits = share_out(trace.ranks.size(), [&](size_t rank) {
    if (&trace.ranks[rank] == &reference.rank) return std::vector<Interval>();
    const CallSequence own(trace, trace.ranks[rank], construct);
    const auto same = transfer(trips, places, own, site);
    return same ? intervals_of(own, *same) : std::vector<Interval>();
  });
  const std::vector<Interval> usual = intervals_of(reference, trips);
  for (size_t rank = 0; rank < visits.size(); ++rank)
    if (visits[rank].empty() && !trace.ranks[rank].calls.empty()) visits[rank] = usual;
  return {site, trips.parent, std::move(visits)};
}

/// `find` makes loops of the levels that the `wanted` sites give.
template <class Find>
std::vector<Loop> search(const Trace& trace, const std::vector<bool>& wanted, const Find& find) {
  const auto rank = reference_rank(trace);
  std::vector<Loop> loops;
  // Which parallel regions are folded is chance, so they count only where nothing else repeats.
  for (const Construct construct : {Construct::none, Construct::share}) {
    if (!rank || !loops.empty()) break;
    const CallSequence sequence(trace, trace.ranks[*rank], construct);
    std::vector<Level> levels = group_into_levels(sequence, find_rhythms(sequence, wanted));
    if (levels.empty()) continue;
    // That chance makes levels of its own, so only the largest block of regions is trusted.
    if (construct == Construct::share)
      levels = {std::ranges::max(levels, {}, [](const Level& level) {
        return std::ranges::count_if(level.members,
                                     [](const Rhythm& one) { return one.is_whole_site && !one.is_burst; });
      })};
    for (const Trips& trips : find(sequence, levels))
      loops.push_back(on_all_ranks(trace, sequence, construct, trips));
  }
  return loops;
}

}  // namespace

std::vector<Loop> find_loops(const Trace& trace, size_t most) {
  return search(trace, {}, [&](const CallSequence& sequence, const std::vector<Level>& levels) {
    return nest_loops(sequence, levels, most);
  });
}

std::optional<Loop> find_loop_around(const Trace& trace, const std::vector<bool>& wanted) {
  std::vector<Loop> loops =
      search(trace, wanted, [](const CallSequence& sequence, const std::vector<Level>& levels) {
        const auto calls = [](const Level& level) {
          return level.leader().is_burst
                     ? 0
                     : level.size() * std::ranges::count(level.members, true, &Rhythm::is_whole_site);
        };
        return std::array{trips_of(sequence, *std::ranges::max_element(levels, {}, calls))};
      });
  return loops.empty() ? std::nullopt : std::optional(std::move(loops.front()));
}

}  // namespace rankscope
