#include "engine/loops/nesting.hpp"

#include <boost/container_hash/hash.hpp>
#include <map>
#include <set>

#include "base/statistics.hpp"
#include "engine/loops/repetition.hpp"

namespace rankscope {
namespace {

/// Of the levels finer than the first, the one with the most calls.
const Rhythm* work_within(std::span<const Level> levels) {
  const auto calls = [](const Level& level) { return level.size() * level.members.size(); };
  return levels.size() > 1 ? &std::ranges::max_element(levels.subspan(1), {}, calls)->leader() : nullptr;
}

/// Is a site that all ordinary steps call missing from the fewer steps that hold `outer`?
bool stands_in(const CallSequence& sequence, const Rhythm& outer, const Rhythm& step) {
  const auto sites_of = [&](size_t trip) {
    return std::span(sequence.sites)
        .subspan(step.places[trip - 1] + 1, step.places[trip] - step.places[trip - 1]);
  };
  const size_t special = step.before(outer.places[outer.size() / 2]);
  if (special < 2 || special >= step.size() || 2 * outer.size() > step.size()) return false;
  std::set<uint32_t> missing(sites_of(special - 1).begin(), sites_of(special - 1).end());
  for (const SiteId site : sites_of(special)) missing.erase(site);
  constexpr size_t enough = 32;
  for (size_t trip = special - 1; trip > 1 && trip + enough > special; --trip)
    if (outer.before(step.places[trip - 1] + 1) == outer.before(step.places[trip] + 1))
      std::erase_if(missing,
                    [&](uint32_t site) { return std::ranges::count(sites_of(trip), SiteId(site)) == 0; });
  return !missing.empty();
}

/// Something that comes at every fifth trip or less often counts steps. Fewer are taken for a step's stages.
constexpr size_t shortest_period = 5;

/// The most that a loop's occasional parts add to its calls: regular ones in a plain step, and any others.
constexpr double most_occasional = 0.4;
constexpr double trifle = 0.05;

/// Are its trips alike, but for what they do now and then? Those around an iterative solver are not: they
/// call the same sites, and yet differ in length.
bool is_rigid(const CallSequence& sequence, const Places& ends) {
  if (!is_steady(ends)) return false;
  constexpr size_t enough = 256;
  std::map<std::vector<uint32_t>, size_t> lengths;  // by the sites called
  std::vector<size_t> last_trip(sequence.trace.sites.size());
  size_t same = 0, different = 0;
  for (size_t trip = 1; trip < std::min(ends.size(), enough); ++trip) {
    const size_t length = ends[trip] - ends[trip - 1];
    std::vector<uint32_t> sites;
    for (const SiteId site : std::span(sequence.sites).subspan(ends[trip - 1], length))
      if (std::exchange(last_trip[site], trip) != trip) sites.push_back(site);
    std::ranges::sort(sites);
    const auto [entry, is_new] = lengths.try_emplace(std::move(sites), length);
    if (!is_new) ++(std::exchange(entry->second, length) == length ? same : different);
  }
  return 4 * different <= same;
}

/// Is `levels[at]` a loop around `inner`, and not something that `inner` does now and then?
bool is_loop_around(const CallSequence& sequence, std::span<const Level> levels, size_t at,
                    const Level& within) {
  const Rhythm& inner = within.leader();
  const Rhythm& outer = levels[at].leader();
  const size_t usual = quantile(counts_between(outer.places, inner.places), 0.5);
  if (usual < 2)
    return usual == 1 && !is_steady(inner.places) && levels[at].members.size() >= within.members.size();
  const auto [opens, closes] = ends_of(levels[at], *work_within(levels.subspan(at)), inner);
  if (opens && closes) return true;
  const double extra = extra_share(sequence, outer, inner);
  const bool is_plain_step = is_rigid(sequence, inner.places);
  const bool replaces = is_plain_step && stands_in(sequence, outer, inner);
  // Steps that differ from each other could be the parts of something larger, so they must be nearly all.
  const double most_extra = is_plain_step ? most_occasional : trifle;
  if (const size_t period = period_in(outer.places, inner.places); period > 0)
    return extra > most_extra || (period < shortest_period && !replaces);
  // Something else may count the steps of the inner loop, and so show that it is one.
  for (const Level& other : levels)
    if (other.size() < inner.size() && period_in(other.leader().places, inner.places) >= shortest_period &&
        period_in(other.leader().places, outer.places) == 0)
      return false;
  constexpr size_t beyond_chance = 5;
  if (outer.size() < beyond_chance) return extra > (closes ? most_extra : most_occasional);
  return !replaces && (opens || closes || extra > trifle);
}

size_t outermost_loop(const CallSequence& sequence, std::span<const Level> levels) {
  size_t loop = levels.size() - 1;
  while (loop > 0 && levels[loop].leader().is_burst) --loop;
  for (size_t at = loop; at-- > 0;)
    if (!levels[at].leader().is_burst && is_loop_around(sequence, levels, at, levels[loop])) loop = at;
  return loop;
}

/// Do most trips make the same calls, of the same sizes, as the one before?
bool is_uniform(const CallSequence& sequence, const Places& ends) {
  size_t same = 0, last = 0;
  const auto is_most = [&] { return 2 * (same + 1) > ends.size() - 1; };
  for (size_t trip = 1; trip < ends.size() && !is_most(); ++trip) {
    size_t sum = 0;
    for (size_t place = ends[trip - 1] + 1; place <= ends[trip]; ++place)
      sum += boost::hash_value(std::pair(signature_of(sequence.rank, sequence.calls[place]), 0));
    same += std::exchange(last, sum) == sum ? 1 : 0;
  }
  return is_most();
}

/// A multigrid cycle has no site of its own. It shows in the sizes of its messages.
std::optional<Trips> find_cycle(const CallSequence& sequence, const Trips& inner) {
  if (!is_steady(inner.ends) || is_uniform(sequence, inner.ends)) return std::nullopt;
  const auto repetition = find_repetition(sequence.rank, sequence.calls);
  // Steps that merely alternate between two ways are still the steps.
  if (!repetition || 3 * repetition->count > inner.ends.size()) return std::nullopt;
  Trips cycle{repetition->first};
  for (size_t trip = 1; trip <= repetition->count; ++trip)
    cycle.ends.push_back(repetition->first + trip * repetition->period - 1);
  return cycle;
}

/// Trips that end where the last one stops being like the one before.
Places ends_after(const CallSequence& sequence, std::span<const uint32_t> marks) {
  const auto& sites = sequence.sites;
  const size_t last = marks.back(), length = last - marks[marks.size() - 2];
  size_t end = last;
  while (end + 1 < std::min(sites.size(), last + length) && sites[end + 1] == sites[end + 1 - length]) ++end;
  const auto calls = std::count(&sites[last], &sites[end] + 1, sites[end]);
  Places ends(marks.begin(), marks.end());
  for (size_t trip = 0; trip < marks.size(); ++trip) {
    const size_t next = trip + 1 < marks.size() ? marks[trip + 1] : end + 1;
    auto left = calls;
    for (size_t place = marks[trip]; place < next && left > 0; ++place)
      if (sites[place] == sites[end]) std::tie(ends[trip], left) = std::pair(place, left - 1);
  }
  return ends;
}

/// Leaves out the trips outside the outer loop. The first in each trip of that gets a usual number of calls.
void confine(Trips& inner, const Trips& outer) {
  const uint32_t usual = std::max<uint32_t>(1, quantile(gaps_between(inner.ends), 0.5));
  const Places all = std::exchange(inner.ends, {});
  auto visit = outer.returns.begin();
  for (uint32_t begin = outer.begin; const uint32_t end : outer.ends) {
    if (visit != outer.returns.end() && *visit <= end) begin = *visit++;
    const std::span own(std::ranges::lower_bound(all, begin), std::ranges::upper_bound(all, end));
    if (!own.empty()) inner.returns.push_back(own.front() + 1 - std::min(usual, own.front() + 1 - begin));
    inner.ends.insert(inner.ends.end(), own.begin(), own.end());
    begin = end + 1;
  }
  if (inner.returns.empty()) return;
  inner.begin = inner.returns.front();
  inner.returns.erase(inner.returns.begin());
}

}  // namespace

size_t begin_of_first(const CallSequence& sequence, const Places& ends) {
  const auto& sites = sequence.sites;
  const size_t middle = ends.size() / 2;
  const size_t length = ends[middle] - ends[middle - 1];
  const auto back_by = [&](size_t calls) { return ends[0] + 1 - std::min<size_t>(calls, ends[0] + 1); };
  if (!is_steady(ends)) return back_by(length);
  // It calls the site that opens a usual trip as often as that does, whatever else it calls.
  const SiteId opening = sites[ends[middle - 1] + 1];
  auto left = std::count(&sites[ends[middle - 1] + 1], &sites[ends[middle]] + 1, opening);
  for (size_t place = ends[0] + 1; place-- > back_by(2 * length);)
    if (sites[place] == opening && --left == 0) return place;
  // Or it is a warm-up, which has only the last part of one.
  size_t begin = ends[0];
  while (begin > back_by(length) && sites[begin - 1] == sites[ends[middle] - (ends[0] - begin + 1)]) --begin;
  return begin;
}

Trips trips_of(const CallSequence& sequence, const Level& level, const Rhythm* work) {
  const Places& own = level.leader().places;
  const auto [opens, closes] = work != nullptr ? ends_of(level, *work, *work) : Ends();
  Trips trips;
  if (opens && !closes && !is_steady(own)) {
    for (const uint32_t next : std::span(own).subspan(1)) trips.ends.push_back(next - 1);
    trips.ends.push_back(std::max(own.back(), work->places.back()));
    trips.begin = own.front();
    return trips;
  }
  // The member that comes last in the last trip is nearest to its end.
  std::span<const uint32_t> marks = own;
  for (const Rhythm& member : level.members)
    if (const size_t count = member.before(own.back()) + 1;
        count >= own.size() && count <= member.size() && member.places[count - 1] > marks.back() &&
        member.places[count - 1] < 2 * size_t{own.back()} - own[own.size() - 2])
      marks = std::span(member.places).first(count).last(own.size());
  trips.ends = ends_after(sequence, marks);
  trips.begin = begin_of_first(sequence, trips.ends);
  return trips;
}

std::vector<Trips> nest_loops(const CallSequence& sequence, std::span<const Level> levels, size_t most) {
  levels = levels.subspan(outermost_loop(sequence, levels));
  std::vector<Trips> loops = {trips_of(sequence, levels.front(), work_within(levels))};
  if (auto cycle = find_cycle(sequence, loops.front())) {
    loops.front().parent = 0;
    loops.insert(loops.begin(), std::move(*cycle));
  }
  while (loops.size() < most && !(levels = levels.subspan(1)).empty()) {
    const auto trips_in = [&](const Trips& outer, double share) {
      return quantile(counts_between(outer.ends, levels.front().leader().places), share);
    };
    const auto parent = std::find_if(loops.rbegin(), loops.rend(),
                                     [&](const Trips& outer) { return trips_in(outer, 0.25) > 0; });
    // What comes twice a trip is more likely written twice.
    if (parent == loops.rend() || trips_in(*parent, 0.5) < fewest_trips) continue;
    const size_t number = loops.rend() - parent - 1;
    Trips inner = trips_of(sequence, levels.front(), work_within(levels));
    inner.parent = number;
    confine(inner, *parent);
    if (inner.ends.size() >= fewest_trips) loops.push_back(std::move(inner));
  }
  loops.resize(std::min(loops.size(), most));
  return loops;
}

}  // namespace rankscope
