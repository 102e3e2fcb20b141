#include "engine/replay/scalings.hpp"

#include "base/parallel.hpp"
#include "engine/replay/device_scalings.hpp"
#include "engine/time/efficiency.hpp"

namespace rankscope {

Scalings compose(const Scalings& one, const Scalings& other) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  Scalings both(std::max(one.size(), other.size()));
  for (size_t rank = 0; rank < both.size(); ++rank)
    for_each_scaled_part(one, rank, {0, INT64_MAX}, [&](Interval outer, double first) {
      for_each_scaled_part(other, rank, outer, [&](Interval part, double second) {
        if (first * second != 1) both[rank].push_back({part, first * second});
      });
    });
  return both;
}

Scalings faster_in(const Visits& visits, double speedup) {
  Scalings scalings(visits.size());
  for (size_t rank = 0; rank < visits.size(); ++rank)
    for (const Interval visit : visits[rank])
      if (visit.length() > 0) scalings[rank].push_back({visit, 1 / speedup});
  return scalings;
}

Scalings only_on_ranks(const Trace& trace, Scalings scalings, std::span<const int> ranks) {
  for (size_t row = 0; row < scalings.size(); ++row)
    if (!std::ranges::binary_search(ranks, static_cast<int>(row % trace.ranks.size()))) scalings[row].clear();
  return scalings;
}

Visits whole_run(const Trace& trace) {
  const Interval span = measured_span(trace);
  Visits visits;
  for (const Rank& rank : trace.ranks) visits.push_back({active_span(trace, rank, span)});
  return visits;
}

Scalings balance_visits(const Trace& trace, const Visits& visits, const Scalings& given) {
  if (trace.has_streams()) return balance_kernels(trace, visits, given);
  const Scalings earlier = compose(given, balance_teams(trace, visits));
  const Selection everything(trace);
  const Visits active = whole_run(trace);
  const auto work = map_in_parallel(visits.size(), [&](size_t rank) {
    std::vector<double> by_visit;
    for (const Interval visit : visits[rank]) {
      double& sum = by_visit.emplace_back();
      for_each_scaled_part(earlier, rank, visit.within(active[rank][0]), [&](Interval part, double factor) {
        sum += factor * seconds(useful_time(trace, everything, static_cast<int>(rank), part));
      });
    }
    return by_visit;
  });
  std::vector<double> totals(count_visits(visits));
  std::vector<int> workers(totals.size());
  for (const std::vector<double>& by_visit : work)
    for (size_t visit = 0; visit < by_visit.size(); ++visit) {
      totals[visit] += by_visit[visit];
      workers[visit] += by_visit[visit] > 0 ? 1 : 0;
    }
  Scalings even(visits.size());
  for (size_t rank = 0; rank < visits.size(); ++rank)
    for (size_t visit = 0; visit < visits[rank].size(); ++visit)
      if (const double own = work[rank][visit]; own > 0)
        even[rank].push_back(
            {visits[rank][visit].within(active[rank][0]), totals[visit] / workers[visit] / own});
  return compose(earlier, even);
}

}  // namespace rankscope
