#include "engine/time/site_times.hpp"

#include <map>

#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"

namespace rankscope {
namespace {

std::vector<SiteTime> time_on_rank(const Trace& trace, const Selection& selection,
                                   const std::vector<SiteId>& plain, int number, const Rank& rank) {
  std::vector<SiteTime> sites(trace.sites.size());
  std::vector<uint32_t> under_way(trace.functions.size());
  std::vector<SiteId> stack;
  for (const Call& call : rank.calls) {
    for (; stack.size() > call.depth; stack.pop_back()) --under_way[trace.sites[stack.back()].function];
    const bool is_outermost = under_way[trace.sites[call.site].function]++ == 0;
    if (selection.touches(number, call)) {
      const Time time = rank.busy_part(call, selection.overlap(number, {call.enter, call.leave}));
      SiteTime& site = sites[plain[call.site]];
      site.site = plain[call.site];
      site.calls += rank.count_of(call);
      site.total += is_outermost ? time : 0;
      site.self += time;
      if (!stack.empty()) sites[stack.back()].self -= time;
    }
    stack.push_back(plain[call.site]);
  }
  std::erase_if(sites, [](const SiteTime& site) { return !site.site.exists(); });
  sites.shrink_to_fit();
  return sites;
}

}  // namespace

std::vector<SiteId> sites_without_paths(const Trace& trace) {
  std::map<std::pair<uint32_t, uint32_t>, SiteId> first;
  std::vector<SiteId> plain;
  plain.reserve(trace.sites.size());
  for (const Site& site : trace.sites)
    plain.push_back(first.try_emplace({site.function, site.location}, plain.size()).first->second);
  return plain;
}

std::vector<SiteTime> time_by_site(const Trace& trace, const Selection& selection) {
  const std::vector<SiteId> plain = sites_without_paths(trace);
  std::vector<SiteTime> sites(trace.sites.size());
  const auto on_rank = [&](int number, const Rank& rank) {
    return time_on_rank(trace, selection, plain, number, rank);
  };
  auto number = selection.ranks().begin();
  for (const auto& rank : share_ranks(trace, selection, on_rank)) {
    for (const SiteTime& part : rank) {
      SiteTime& sum = sites[part.site];
      sum = {part.site,
             sum.calls + part.calls,
             sum.total + part.total,
             sum.self + part.self,
             std::max(sum.longest_rank, part.total),
             std::move(sum.ranks)};
      sum.ranks.push_back(*number);
    }
    ++number;
  }
  std::erase_if(sites, [](const SiteTime& site) { return !site.site.exists(); });
  std::ranges::sort(sites, [&](const SiteTime& a, const SiteTime& b) {
    return a.total != b.total ? a.total > b.total : site_before(trace, a.site, b.site);
  });
  return sites;
}

}  // namespace rankscope
