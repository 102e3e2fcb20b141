// The part of a trace that the user asked about. It applies after matching, and clips durations.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "trace/model/filter.hpp"

namespace rankscope {

class Selection {
 public:
  /// The whole trace, but for the pauses of its recording.
  explicit Selection(const Trace& trace);

  bool operator==(const Selection&) const = default;

  void keep_ranks(std::vector<int> sorted_ranks) { ranks_ = std::move(sorted_ranks); }
  void keep_window(Interval window) { window_ = window; }

  const std::vector<int>& ranks() const { return ranks_; }
  Interval window() const { return window_; }
  bool has_rank(int rank) const { return std::ranges::binary_search(ranks_, rank); }

  /// Keeps, for each rank of the trace, only these sorted and disjoint intervals.
  void keep_intervals(std::vector<std::vector<Interval>> by_rank);

  /// Keeps only the calls that pass. The time between calls stays selected.
  void keep_calls(std::shared_ptr<const TraceFilter> filter) { calls_ = std::move(filter); }
  /// Null if all calls are kept.
  const Filter* filter() const { return calls_ ? &calls_->filter : nullptr; }
  bool has_call(int rank, const Call& call) const { return !calls_ || calls_->ranks[rank](call); }

  /// How much of that time on that rank is selected.
  Time overlap(int rank, Interval interval) const {
    interval = interval.within(window_);
    return intervals_.empty() ? interval.length() : overlap_with_intervals(rank, interval);
  }

  /// Is all of that rank's time selected?
  bool has_all_time(int rank) const { return overlap(rank, {0, INT64_MAX}) == INT64_MAX; }

  /// Calls `use` with each selected part of that time on that rank.
  template <class Use>
  void for_each_part(int rank, Interval interval, const Use& use) const {
    interval = interval.within(window_);
    if (intervals_.empty()) return use(interval);
    const std::vector<Interval>& kept = intervals_[rank];
    for (auto part = std::ranges::upper_bound(kept, interval.begin, {}, &Interval::end);
         part != kept.end() && part->begin < interval.end; ++part)
      use(part->within(interval));
  }

  /// A moment belongs to one of two windows that meet.
  bool contains(int rank, Time time) const { return overlap(rank, {time, time + 1}) > 0; }

  bool touches(int rank, const Call& call) const {
    return (contains(rank, call.enter) || overlap(rank, {call.enter, call.leave}) > 0) &&
           has_call(rank, call);
  }

 private:
  Time overlap_with_intervals(int rank, Interval interval) const;

  std::vector<int> ranks_;
  std::vector<std::vector<Interval>> intervals_;
  std::shared_ptr<const TraceFilter> calls_;
  Interval window_{0, std::numeric_limits<Time>::max()};
};

}  // namespace rankscope
