#include "engine/loops/rhythm.hpp"

#include <map>

#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace rankscope {
namespace {

/// Nothing if the places come in clumps.
Time time_covered(const CallSequence& sequence, const Places& places) {
  if (places.size() < fewest_trips) return 0;
  const Places gaps = gaps_between(places);
  if (quantile(gaps, 0.25, std::greater()) > 4 * quantile(gaps, 0.25)) return 0;
  // Of few gaps, a long one says that the site is no part of the loop. Of many, it is a long trip.
  const size_t longest = quantile(gaps, 0.5) * std::max<size_t>(4, gaps.size() / 2);
  Time covered = sequence.at(places.back()).enter - sequence.at(places.front()).enter;
  for (size_t gap = 0; gap < gaps.size(); ++gap)
    if (gaps[gap] > longest) covered -= sequence.at(places[gap + 1]).enter - sequence.at(places[gap]).enter;
  return covered + covered / std::ssize(gaps);
}

/// A site in an inner loop or a shared routine also marks the trips around it, by what it follows: each
/// other site, and anything but the usual one.
std::vector<Rhythm> rhythms_of_site(const CallSequence& sequence, Places places) {
  std::map<uint32_t, Places> by_previous;
  const auto previous = [&](size_t place) { return place > 0 ? sequence.sites[place - 1] : SiteId(); };
  for (const uint32_t place : places) by_previous[previous(place)].push_back(place);
  std::vector<Rhythm> rhythms;
  if (by_previous.size() > 2) {
    const uint32_t usual = std::ranges::max_element(by_previous, {}, [](const auto& entry) {
                             return entry.second.size();
                           })->first;
    std::ranges::copy_if(places, std::back_inserter(rhythms.emplace_back().places),
                         [&](uint32_t place) { return previous(place) != usual; });
  }
  for (auto& [site, own] : by_previous)
    if (own.size() + 1 < places.size()) rhythms.push_back({std::move(own)});
  const size_t calls = places.size();
  rhythms.push_back({std::move(places), true});
  for (Rhythm& rhythm : rhythms) rhythm.site_calls = calls;
  std::erase_if(rhythms, [](const Rhythm& rhythm) { return rhythm.size() < fewest_trips; });
  return rhythms;
}

}  // namespace

Places gaps_between(const Places& places) {
  Places gaps(places.size() - 1);
  std::ranges::transform(std::span(places).subspan(1), places, gaps.begin(), std::minus());
  return gaps;
}

CallSequence::CallSequence(const Trace& trace, const Rank& rank, Construct construct)
    : trace(trace), rank(rank) {
  calls.reserve(rank.main_calls().size());
  sites.reserve(rank.main_calls().size());
  for (const Call& call : rank.main_calls()) {
    if (trace.construct_of(call) != construct ||
        call.is(Call::within_mpi | Call::folded | Call::open | Call::summed))
      continue;
    calls.push_back(call.id);
    sites.push_back(call.site);
  }
}

std::vector<Rhythm> find_rhythms(const CallSequence& sequence, const std::vector<bool>& wanted) {
  std::vector<Places> by_site(sequence.trace.sites.size());
  for (size_t place = 0; place < sequence.sites.size(); ++place)
    if (const SiteId site = sequence.sites[place]; wanted.empty() || wanted[site])
      by_site[site].push_back(place);
  std::erase_if(by_site, [](const Places& places) { return places.size() < fewest_trips; });
  std::vector<Rhythm> all;
  for (std::vector<Rhythm>& rhythms : map_in_parallel(by_site.size(), [&](size_t site) {
         std::vector<Rhythm> own = rhythms_of_site(sequence, std::move(by_site[site]));
         for (Rhythm& rhythm : own) rhythm.covered = time_covered(sequence, rhythm.places);
         return own;
       }))
    std::ranges::move(rhythms, std::back_inserter(all));
  Time longest = 0;
  for (const Rhythm& rhythm : all) longest = std::max(longest, rhythm.covered);
  std::erase_if(all, [&](const Rhythm& rhythm) { return rhythm.covered <= longest / 2; });
  return all;
}

}  // namespace rankscope
