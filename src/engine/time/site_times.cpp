#include "engine/time/site_times.hpp"

#include <map>

#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"
#include "engine/time/io_pieces.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// `selected(call)` gives the call's selected time, or nothing if it is left out.
template <class Selected>
[[gnu::flatten, gnu::noinline]] void add_site_times(const Trace& trace, const Rank& rank,
                                                    std::span<const SiteId> plain, std::span<SiteTime> sites,
                                                    const Selected& selected) {
  const bool has_idle_streams = trace.has_streams();
  std::vector<uint32_t> under_way(trace.functions.size());
  std::vector<SiteId> stack;  // of the calls around this one
  SiteId previous;
  for (const Call& call : rank.calls.scan()) {
    const bool is_nested = call.depth > 0 && previous.exists();
    if (is_nested && call.depth > stack.size())
      ++under_way[trace.sites[stack.emplace_back(previous)].function];
    for (; !stack.empty() && stack.size() > call.depth; stack.pop_back())
      --under_way[trace.sites[stack.back()].function];
    previous = plain[call.site];
    const std::optional<Time> part = selected(call);
    if (!part || (has_idle_streams && trace.role_of(call) == DeviceRole::idle)) continue;
    const Time time = rank.busy_part(call, *part);
    SiteTime& site = sites[previous];
    site.site = previous;
    site.calls += rank.count_of(call);
    site.total += !is_nested || under_way[trace.sites[call.site].function] == 0 ? time : 0;
    site.self += time;
    if (is_nested) sites[stack.back()].self -= time;
  }
}

std::vector<SiteTime> time_on_rank(const Trace& trace, const Selection& selection,
                                   const std::vector<SiteId>& plain, FileCalls files, int number) {
  std::vector<SiteTime> sites(trace.sites.size());
  if (selection.filter() == nullptr && selection.has_all_time(number))
    add_site_times(trace, trace.ranks[number], plain, sites,
                   [](const Call& call) { return std::optional(call.leave - call.enter); });
  else
    add_site_times(trace, trace.ranks[number], plain, sites, [&](const Call& call) {
      return selection.touches(number, call)
                 ? std::optional(selection.overlap(number, {call.enter, call.leave}))
                 : std::nullopt;
    });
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
