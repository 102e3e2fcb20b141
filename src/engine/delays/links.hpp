// Waits that are partly due to the waits of the thread that they waited for. The sweeps over these links go
// through the whole run in order of time, and read nothing else.
#pragma once

#include "engine/time/timelines.hpp"

namespace rankscope {

struct WaitLink {
  Time ended;            ///< the wait's end
  Time length;           ///< and its time in the call
  Time behind;           ///< that of the other thread's waits, from `first` to `end`
  float passed_on;       ///< the share that is due to those
  uint32_t wait;         ///< among its timeline's
  uint32_t other : 31;   ///< the timeline of the thread that it waited for
  uint32_t is_tied : 1;  ///< the last of those waits ends when this one does
  uint32_t first, end;
  uint32_t longest;  ///< of the last few of them
  int32_t root;      ///< the rank at the end of its chain, unless that goes on through `longest`

  bool leads_on() const { return passed_on > 0.5; }
};

/// By timeline, in the order of its waits.
using WaitLinks = std::span<const Column<WaitLink>>;

struct ChainOrder {
  /// A link that must end sooner, since it would close a cycle.
  struct Cut {
    uint32_t timeline, link, end;
  };

  Column<uint32_t> timelines;  ///< that of each link, from the last to the first
  std::vector<Cut> cuts;
};
ChainOrder order_chains(WaitLinks links);

/// By timeline and link, the rank at the end of its chain.
std::vector<Column<int32_t>> find_roots(WaitLinks links, const ChainOrder& order);

/// By timeline and wait, the cost of the waits that each nanosecond of it caused. A timeline's may end early,
/// and the rest are 0. `selected` is the links' own cost.
std::vector<Column<double>> pass_back(WaitLinks links, const ChainOrder& order,
                                      std::span<const Column<double>> selected);

}  // namespace rankscope
