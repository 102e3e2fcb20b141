#include "engine/loops/levels.hpp"

#include <map>
#include <set>

#include "base/gallop.hpp"
#include "base/statistics.hpp"
#include "engine/loops/bursts.hpp"

namespace rankscope {
namespace {

bool take_turns(const Rhythm& a, const Rhythm& b) {
  const auto& [rarer, other] = std::minmax(a, b, [](auto& x, auto& y) { return x.size() < y.size(); });
  // A warm-up and a first evaluation, say, call only some of a loop's sites.
  const size_t most_extra = std::clamp<size_t>(rarer.size() / 8, 2, 6);
  if (rarer.size() + most_extra < other.size()) return false;
  const Places counts = counts_between(rarer.places, other.places);
  return counts.front() > 0 && std::all_of(counts.begin() + 1, counts.end(), [](size_t n) { return n == 1; });
}

/// A warm-up adds to the count of some sites, so the lowest count leads.
/// Only what follows the end of the trip before misses the warm-up and the first trip.
void choose_leader(Level& level) {
  std::map<size_t, Rhythm*> by_count;
  for (Rhythm& member : level.members)
    if (member.is_whole_site || !by_count.contains(member.size())) by_count[member.size()] = &member;
  std::erase_if(by_count, [&](const auto& entry) {
    return !entry.second->is_whole_site &&
           std::ranges::count(level.members, entry.first, &Rhythm::size) == 1 &&
           (by_count.contains(entry.first + 1) || by_count.contains(entry.first + 2));
  });
  std::swap(level.members.front(), *by_count.begin()->second);
}

/// For each site of a usual trip, how many trips its calls would fill.
std::multiset<size_t> trips_by_site(const CallSequence& sequence, const Places& places) {
  size_t trip = places.size() / 2;
  while (trip + 2 < places.size() && places[trip + 1] + places[trip - 1] != 2 * places[trip]) ++trip;
  std::vector<size_t> usual(sequence.trace.sites.size()), all(usual.size());
  for (size_t place = places[trip - 1]; place < places[trip]; ++place) ++usual[sequence.sites[place]];
  for (const SiteId site : sequence.sites) ++all[site];
  std::multiset<size_t> counts;
  for (size_t site = 0; site < usual.size(); ++site)
    if (usual[site] > 0) counts.insert(all[site] / usual[site]);
  return counts;
}

/// Of steady levels that differ only in some trips, leaves the one that marks each trip once.
void leave_one_of_each_loop(const CallSequence& sequence, std::vector<Level>& levels) {
  size_t most = 0;
  for (const Level& level : levels) most = std::max(most, level.size());
  std::vector<Places> rare;
  for (const Level& level : levels)
    if (4 * level.size() < most) rare.push_back(level.leader().places);
  for (auto head = levels.begin(); head != levels.end(); ++head) {
    const Places places = head->leader().places;
    if (!is_steady(places)) continue;
    const auto alike = std::stable_partition(head + 1, levels.end(), [&](const Level& other) {
      const Places& own = other.leader().places;
      return quantile(counts_between(own, places), 0.5) != 1 ||
             quantile(counts_between(places, own), 0.5) != 1;
    });
    if (alike == levels.end()) continue;
    // A site is skipped now and then, or also serves something else. What comes at every n-th step settles
    // which, or else several sites that agree.
    const auto support = [&, counts = trips_by_site(sequence, places)](const Level& level) {
      const auto counters = std::ranges::count_if(rare, [&](const Places& rarer) {
        return rarer.size() < level.size() / 4 && period_in(rarer, level.leader().places) > 1;
      });
      const auto agreeing =
          std::distance(counts.lower_bound(level.size()), counts.upper_bound(level.size() + 1));
      return std::tuple(counters, agreeing > 1 ? agreeing : 0, is_steady(level.leader().places),
                        level.size());
    };
    const auto best = std::ranges::max_element(alike, levels.end(), {}, support);
    if (support(*best) > support(*head)) *head = std::move(*best);
    levels.erase(alike, levels.end());
  }
}

std::vector<Level> gather_levels(std::vector<Rhythm> rhythms) {
  std::ranges::stable_sort(rhythms, {}, &Rhythm::size);
  std::vector<Level> levels;
  for (Rhythm& rhythm : rhythms) {
    auto level = std::ranges::find_if(
        levels, [&](const Level& other) { return take_turns(rhythm, other.members.back()); });
    if (level == levels.end()) level = levels.emplace(level);
    level->members.push_back(std::move(rhythm));
  }
  // A real block has several calls, so those come first. The limit bounds the work on runs whose calls come
  // in random order.
  constexpr size_t most_levels = 48;
  std::ranges::stable_sort(levels, std::greater(), [](const Level& level) { return level.members.size(); });
  levels.resize(std::min(levels.size(), most_levels));
  std::ranges::for_each(levels, choose_leader);
  return levels;
}

}  // namespace

std::vector<Level> group_into_levels(const CallSequence& sequence, std::vector<Rhythm> rhythms) {
  const std::vector<Time> computation = computation_before(sequence);
  for (Level& level : gather_levels(std::exchange(rhythms, {}))) {
    const Places& places = level.leader().places;
    if (Places ends = ends_of_bursts(places, computation); !ends.empty()) {
      rhythms.push_back({std::move(ends), level.leader().is_whole_site, level.leader().site_calls});
      for (Rhythm& member : level.members) member.is_burst = true;
    }
    std::ranges::move(level.members, std::back_inserter(rhythms));
  }
  std::vector<Level> levels = gather_levels(std::move(rhythms));
  leave_one_of_each_loop(sequence, levels);
  std::ranges::stable_sort(levels, {}, &Level::size);
  return levels;
}

Places counts_between(const Places& outer, const Places& inner) {
  Places counts;
  for (size_t trip = 0, passed = 0; trip < outer.size(); ++trip) {
    const size_t before = passed;
    passed = gallop(inner.size(), passed, [&](size_t i) { return inner[i] > outer[trip]; });
    if (trip > 0) counts.push_back(passed - before);
  }
  return counts;
}

size_t period_in(const Places& outer, const Places& inner) {
  const Places counts = counts_between(outer, inner);
  // The first and the last may be out of turn.
  std::span<const uint32_t> own = counts;
  if (counts.size() > 2) own = own.first(own.size() - 1);
  if (counts.size() > 3) own = own.subspan(1);
  return std::ranges::count(own, own.front()) == std::ssize(own) ? own.front() : 0;
}

bool is_steady(const Places& places) {
  const Places lengths = gaps_between(places);
  return std::ranges::any_of(std::array<size_t, 2>{1, 2}, [&](size_t back) {
    size_t same = 0;
    for (size_t trip = back; trip < lengths.size(); ++trip)
      same += lengths[trip] == lengths[trip - back] ? 1 : 0;
    return 3 * same >= places.size();
  });
}

double extra_share(const CallSequence& sequence, const Rhythm& outer, const Rhythm& inner) {
  const size_t first = std::max<size_t>(inner.before(outer.places.front()), 1);
  const size_t end = inner.before(outer.places.back());
  constexpr size_t enough = 256;
  std::map<uint32_t, std::array<double, 2>> calls;  // by site: in ordinary trips, and in the others
  std::array<double, 2> trips{};
  for (size_t trip = first; trip < end && trips[1] < enough; ++trip) {
    const size_t next = outer.places[outer.before(inner.places[trip - 1] + 1)];
    const size_t kind = next <= inner.places[trip] ? 1 : 0;
    if (kind == 0 && trips[0] > enough * (trips[1] + 1)) {
      trip = std::max(trip, inner.before(next) - 1);
      continue;
    }
    ++trips[kind];
    for (size_t place = inner.places[trip - 1] + 1; place <= inner.places[trip]; ++place)
      ++calls[sequence.sites[place]][kind];
  }
  if (trips[0] == 0 || trips[1] == 0) return 1;
  double extra = 0;
  for (const auto& [site, counts] : calls) extra += std::abs(counts[1] / trips[1] - counts[0] / trips[0]);
  return extra * static_cast<double>(outer.size() - 1) / (outer.places.back() - outer.places.front());
}

Ends ends_of(const Level& level, const Rhythm& work, const Rhythm& inner) {
  Ends ends;
  const auto little_of = [&](const Rhythm& within) {
    return quantile(counts_between(level.leader().places, within.places), 0.5) / 4;
  };
  const size_t little_work = little_of(work), few_trips = little_of(inner);
  for (const Rhythm& member : level.members) {
    if (member.size() < level.size()) continue;
    const size_t first = member.places.front();
    const bool is_first = work.before(first) <= little_work && inner.before(first) <= few_trips + 1;
    const bool is_last = work.size() - work.before(member.places.back() + 1) <= little_work;
    // The way into the inner loop comes first too, but is no call of the outer one.
    ends.opens = ends.opens || (is_first && !is_last && 2 * member.site_calls < inner.size());
    ends.closes = ends.closes || (is_last && !is_first);
  }
  return ends;
}

}  // namespace rankscope
