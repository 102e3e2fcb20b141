#include "trace/model/selection.hpp"

#include <numeric>

namespace rankscope {

Selection::Selection(const Trace& trace) : ranks_(trace.ranks.size()) {
  std::iota(ranks_.begin(), ranks_.end(), 0);
  if (std::ranges::all_of(trace.ranks, [](const Rank& rank) { return rank.pauses.empty(); })) return;
  for (const Rank& rank : trace.ranks) {
    std::vector<Interval>& recorded = intervals_.emplace_back(1, window_);
    for (const Interval& pause : rank.pauses) {
      recorded.back().end = pause.begin;
      recorded.push_back({pause.end, window_.end});
    }
  }
}

void Selection::keep_intervals(std::vector<std::vector<Interval>> by_rank) {
  for (size_t rank = 0; rank < intervals_.size(); ++rank) {
    std::vector<Interval> common;
    auto old = intervals_[rank].begin();
    for (auto wanted = by_rank[rank].begin();
         wanted != by_rank[rank].end() && old != intervals_[rank].end();) {
      if (const Interval both = wanted->within(*old); both.length() > 0) common.push_back(both);
      if (wanted->end < old->end)
        ++wanted;
      else
        ++old;
    }
    by_rank[rank] = std::move(common);
  }
  intervals_ = std::move(by_rank);
}

Time Selection::overlap_with_intervals(int rank, Interval interval) const {
  Time total = 0;
  for_each_part(rank, interval, [&](Interval part) { total += part.length(); });
  return total;
}

}  // namespace rankscope
