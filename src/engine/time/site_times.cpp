#include "engine/time/site_times.hpp"

#include <map>

#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"
#include "engine/time/io_pieces.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

[[gnu::flatten]] void add_site_times(const Trace& trace, const Selection& selection,
                                     std::span<const SiteId> plain, int number, std::span<SiteTime> sites) {
  const Rank& rank = trace.ranks[number];
  std::vector<uint32_t> under_way(trace.functions.size());
  std::vector<SiteId> stack;
  for (const Call& call : rank.calls) {
    for (; stack.size() > call.depth; stack.pop_back()) --under_way[trace.sites[stack.back()].function];
    const bool is_outermost = under_way[trace.sites[call.site].function]++ == 0;
    if (selection.touches(number, call) && trace.role_of(call) != DeviceRole::idle) {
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
}

std::vector<SiteTime> time_on_rank(const Trace& trace, const Selection& selection,
                                   const std::vector<SiteId>& plain, FileCalls files, int number) {
  std::vector<SiteTime> sites(trace.sites.size());
  add_site_times(trace, selection, plain, number, sites);
  if (files == FileCalls::included)
    io::Scope{trace, selection}.for_each_piece_between_calls(number, [&](const io::Piece& piece) {
      SiteTime& site = sites[plain[piece.call->site]];
      site = {plain[piece.call->site], site.calls + piece.count, site.total + piece.time,
              site.self + piece.time};
    });
  std::erase_if(sites, [](const SiteTime& site) { return !site.site.exists(); });
  sites.shrink_to_fit();
  return sites;
}

}  // namespace

std::vector<SiteId> sites_without_paths(const Trace& trace) {
  std::map<std::tuple<uint32_t, uint32_t, std::string>, SiteId> first;
  std::vector<SiteId> plain;
  plain.reserve(trace.sites.size());
  for (const Site& site : trace.sites)
    plain.push_back(
        first.try_emplace({site.function, site.location, entry_of(trace, SiteId(plain.size()))}, plain.size())
            .first->second);
  return plain;
}

SiteTimesByRank site_times_by_rank(const Trace& trace, const Selection& selection, FileCalls files) {
  const std::vector<SiteId> plain = sites_without_paths(trace);
  return share_ranks(trace, selection, [&](int number, const Rank&) {
    return time_on_rank(trace, selection, plain, files, number);
  });
}

std::vector<SiteTime> time_by_site(const Trace& trace, const Selection& selection) {
  return merge_site_times(trace, selection, site_times_by_rank(trace, selection, FileCalls::left_out));
}

std::vector<SiteTime> merge_site_times(const Trace& trace, const Selection& selection,
                                       const SiteTimesByRank& by_rank) {
  std::vector<SiteTime> sites(trace.sites.size());
  auto number = selection.ranks().begin();
  for (const auto& rank : by_rank) {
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
