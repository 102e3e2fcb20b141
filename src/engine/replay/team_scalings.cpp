// Changes to the shares of parallel regions.
#include "base/parallel.hpp"
#include "engine/replay/scalings.hpp"
#include "engine/time/teams.hpp"

namespace rankscope {
namespace {

/// `factor_of(rank, team, member)` scales one share. A nested share is scaled with the one around it.
template <class Factor>
Scalings scale_shares(const Trace& trace, const Factor& factor_of) {
  Scalings scalings = scalings_by_thread(trace);
  for_each_in_parallel(trace.ranks.size(), [&](size_t number) {
    const Rank& rank = trace.ranks[number];
    for (const Team& team : teams_of(trace, rank))
      for (const Team::Member& member : team.members) {
        const Call share = rank.calls[member.share];
        if (const double factor = member.useful > 0 ? factor_of(number, team, member) : 1; factor != 1)
          scalings[row_of_thread(trace, number, member.thread)].push_back(
              {{share.enter, share.leave}, factor});
      }
    for (size_t thread = 0; thread < rank.threads.size(); ++thread) {
      std::vector<simulation::Scaling>& row = scalings[row_of_thread(trace, number, thread)];
      std::ranges::stable_sort(row, {},
                               [](const simulation::Scaling& scaling) { return scaling.interval.begin; });
      Time end = INT64_MIN;
      std::erase_if(row, [&](const simulation::Scaling& scaling) {
        const bool is_nested = scaling.interval.begin < end;
        end = std::max(end, scaling.interval.end);
        return is_nested;
      });
    }
  });
  return scalings;
}

double total_work(const Team& team) {
  double total = 0;
  for (const Team::Member& member : team.members) total += static_cast<double>(member.useful);
  return total;
}

double to_mean(const Team& team, const Team::Member& member) {
  return total_work(team) / static_cast<double>(team.members.size()) / static_cast<double>(member.useful);
}

}  // namespace

Scalings scalings_by_thread(const Trace& trace) {
  size_t most = 1;
  for (const Rank& rank : trace.ranks) most = std::max(most, rank.threads.size());
  return Scalings(most * trace.ranks.size());
}

Scalings balance_teams(const Trace& trace, const Visits& visits) {
  if (!trace.has_constructs()) return {};
  return scale_shares(trace, [&](size_t rank, const Team& team, const Team::Member& member) {
    const auto visit = std::ranges::upper_bound(visits[rank], team.interval.begin, {}, &Interval::end);
    return visit != visits[rank].end() && visit->begin <= team.interval.begin ? to_mean(team, member) : 1;
  });
}

Scalings balance_region(const Trace& trace, LocationId region) {
  return scale_shares(trace, [&](size_t, const Team& team, const Team::Member& member) {
    return trace.sites[team.site].location == region ? to_mean(team, member) : 1;
  });
}

Scalings trim_region(const Trace& trace, LocationId region) {
  return scale_shares(trace, [&](size_t, const Team& team, const Team::Member& member) {
    if (trace.sites[team.site].location != region || to_mean(team, member) >= 1) return 1.0;
    double others = 0, count = 0;
    for (const Team::Member& other : team.members)
      if (static_cast<double>(other.useful) * static_cast<double>(team.members.size()) <= total_work(team)) {
        others += static_cast<double>(other.useful);
        ++count;
      }
    return others / count / static_cast<double>(member.useful);
  });
}

Scalings resize_teams(const Trace& trace, int threads) {
  return scale_shares(trace, [&](size_t, const Team& team, const Team::Member&) {
    return static_cast<double>(team.members.size()) / threads;
  });
}

}  // namespace rankscope
