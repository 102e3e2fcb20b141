#include "engine/time/teams.hpp"

#include <cmath>
#include <map>

#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"
#include "engine/time/thread_times.hpp"

namespace rankscope {
namespace {

/// Gives the end of the barrier that follows the share, or else its own.
Time measure_share(const Trace& trace, const Rank& rank, Team::Member& member) {
  const Call share = rank.calls[member.share];
  const CallId end = rank.threads[member.thread].end_call;
  member.useful = share.leave - share.enter;
  CallId id(share.id + 1);
  for (; id < end && rank.calls[id].depth > share.depth; ++id) {
    const Call call = rank.calls[id];
    const Construct construct = trace.construct_of(call);
    if (call.is(Call::within_mpi) || (!is_runtime(construct) && !trace.is_mpi_call(call))) continue;
    const Time length = rank.busy_part(call, call.leave - call.enter);
    member.useful -= length;
    const Time waited = trace.is_mpi_call(call) ? length : released_at(trace, rank, call) - call.enter;
    (construct == Construct::barrier ? member.waiting : member.other) += waited;
  }
  while (id < end && trace.construct_of(rank.calls[id]) == Construct::release) ++id;
  if (id == end || trace.construct_of(rank.calls[id]) != Construct::barrier) return share.leave;
  member.waiting += released_at(trace, rank, rank.calls[id]) - rank.calls[id].enter;
  return rank.calls[id].leave;
}

void add(RegionTime& sum, const RegionTime& part) {
  sum.site = part.site;
  sum.count += part.count;
  sum.threads = std::max(sum.threads, part.threads);
  for (const auto field : {&RegionTime::length, &RegionTime::all, &RegionTime::useful, &RegionTime::waiting,
                           &RegionTime::in_runtime, &RegionTime::uneven})
    sum.*field += part.*field;
}

RegionTime selected_time(const Team& team, Time selected) {
  const auto part = [&](Time time) {
    return std::llround(static_cast<double>(time) * seconds(selected) / seconds(team.interval.length()));
  };
  RegionTime time{team.site, team.count, team.members.size(), selected, selected * std::ssize(team.members)};
  for (const Team::Member& member : team.members) {
    time.useful += part(member.useful);
    time.waiting += part(member.waiting);
    time.in_runtime +=
        part(std::max<Time>(0, team.interval.length() - member.useful - member.waiting - member.other));
  }
  time.uneven = part(std::ranges::max(team.members, {}, &Team::Member::useful).useful) -
                time.useful / std::ssize(team.members);
  return time;
}

}  // namespace

std::vector<Team> teams_of(const Trace& trace, const Rank& rank) {
  std::vector<Team> teams;
  std::vector<CallId> forks;
  std::vector<std::pair<CallId, Team::Member>> others;
  for (uint32_t thread = 0; thread < rank.threads.size(); ++thread) {
    CallId before;
    for (const Call& call : rank.calls_of(rank.threads[thread])) {
      const Construct construct = trace.construct_of(call);
      if (construct == Construct::fork || construct == Construct::idle) before = call.id;
      if (construct != Construct::share || !before.exists()) continue;
      if (trace.construct_of(rank.calls[before]) == Construct::fork) {
        Team& team = teams.emplace_back(
            Team{call.site, {rank.calls[before].enter}, rank.count_of(call), {{thread, call.id}}});
        team.interval.end = measure_share(trace, rank, team.members[0]);
        forks.push_back(before);
      } else if (const auto rows =
                     std::ranges::equal_range(rank.dependencies, before, std::less(), &Dependency::call);
                 !rows.empty()) {
        others.push_back({rows.front().release.call, {thread, call.id}});
      }
      before = {};
    }
  }
  for (auto& [fork, member] : others) {
    const auto found = std::ranges::lower_bound(forks, fork, std::less());
    if (found == forks.end() || *found != fork) continue;
    measure_share(trace, rank, member);
    teams[found - forks.begin()].members.push_back(member);
  }
  return teams;
}

RegionTimes::RegionTimes(const Engine& engine, const Selection& selection) {
  const Trace& trace = engine.trace;
  if (!trace.has_constructs()) return;
  const auto by_rank = share_ranks(trace, selection, [&](int number, const Rank& rank) {
    std::map<uint32_t, RegionTime> sums;
    for (const Team& team : teams_of(trace, rank))
      if (const Time selected = selection.overlap(number, team.interval); selected > 0)
        add(sums[team.site], selected_time(team, selected));
    return sums;
  });
  std::map<uint32_t, RegionTime> sums;
  for (size_t i = 0; i < by_rank.size(); ++i)
    for (const auto& [site, part] : by_rank[i]) {
      add(sums[site], part);
      sums[site].ranks.push_back(selection.ranks()[i]);
    }
  for (auto& [site, sum] : sums) regions.push_back(std::move(sum));
  std::ranges::sort(regions, [&](const RegionTime& a, const RegionTime& b) {
    return a.length != b.length ? a.length > b.length : site_before(trace, a.site, b.site);
  });
}

}  // namespace rankscope
