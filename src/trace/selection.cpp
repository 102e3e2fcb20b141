#include "trace/selection.hpp"

#include <numeric>

namespace rankscope {

Selection::Selection(const Trace& trace) : ranks_(trace.ranks.size()) {
  std::iota(ranks_.begin(), ranks_.end(), 0);
}

Time Selection::overlap_with_intervals(int rank, Interval interval) const {
  const std::vector<Interval>& kept = intervals_[rank];
  Time total = 0;
  for (auto part = std::ranges::upper_bound(kept, interval.begin, {}, &Interval::end);
       part != kept.end() && part->begin < interval.end; ++part)
    total += part->within(interval).length();
  return total;
}

}  // namespace rankscope
