// The part of a trace that the user asked about. It applies after matching, and clips durations.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "trace/trace.hpp"

namespace rankscope {

struct Interval {
  Time begin = 0;
  Time end = 0;

  Time length() const { return std::max<Time>(0, end - begin); }
  Interval within(Interval other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

class Selection {
 public:
  /// The whole trace.
  explicit Selection(const Trace& trace);

  void keep_ranks(std::vector<int> sorted_ranks) { ranks_ = std::move(sorted_ranks); }
  void keep_window(Interval window) { window_ = window; }

  const std::vector<int>& ranks() const { return ranks_; }
  Interval window() const { return window_; }
  bool has_rank(int rank) const { return std::ranges::binary_search(ranks_, rank); }

  /// How much of that time on that rank is selected.
  Time overlap([[maybe_unused]] int rank, Interval interval) const {
    return interval.within(window_).length();
  }

  /// A moment belongs to one of two windows that meet.
  bool contains([[maybe_unused]] int rank, Time time) const {
    return time >= window_.begin && time < window_.end;
  }

  bool touches(int rank, const Call& call) const {
    return contains(rank, call.enter) || overlap(rank, {call.enter, call.leave}) > 0;
  }

 private:
  std::vector<int> ranks_;
  Interval window_{0, std::numeric_limits<Time>::max()};
};

}  // namespace rankscope
