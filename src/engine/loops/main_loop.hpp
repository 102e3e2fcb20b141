// Finds a program's loops from its repeating calls, in time linear in their number.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

/// For each rank of the trace, sorted and disjoint intervals.
using Visits = std::vector<std::vector<Interval>>;

struct Loop {
  SiteId site;  ///< of the call that ends a trip
  std::optional<size_t> parent;
  /// For each rank, equally many. Those of the outermost loop leave no gaps. A rank with no calls has none.
  Visits trips;
  std::string function;      ///< that holds it, if the program's code says
  bool may_be_more = false;  ///< some trips may make no call of their own, and so count with the next
  std::string unseen_in;     ///< the function of a loop around it whose trips do not show
  std::optional<int> rank;   ///< on which it was counted, unless all show the same trips
};

/// The outermost loop that covers most of the run, and then those within it, each after its parent.
std::vector<Loop> find_loops(const Trace& trace, size_t most = SIZE_MAX);

/// The loop in that function, or else that in which the calls from these sites come round. `wanted` is by
/// site.
std::optional<Loop> find_loop_around(const Trace& trace, const std::vector<bool>& wanted,
                                     const std::string& function = "");

}  // namespace rankscope
