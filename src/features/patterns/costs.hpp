// When each instance ran, and what it cost.
#pragma once

#include "engine/engine.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {

struct Cost {
  Interval span{INT64_MAX, 0};  ///< from its first call's entry to its last call's exit, on any rank
  Time in_mpi = 0;              ///< summed over the selected ranks; a call counts for one instance
  Time waiting = 0;
  int64_t messages = 0;
  int64_t bytes = 0;
  bool selected = false;  ///< some event of it is

  void add(const Cost& more) {
    span = {std::min(span.begin, more.span.begin), std::max(span.end, more.span.end)};
    in_mpi += more.in_mpi;
    waiting += more.waiting;
    messages += more.messages;
    bytes += more.bytes;
    selected |= more.selected;
  }
};

struct Costs {
  std::vector<Cost> instances;
  int64_t messages = 0;   ///< that selected ranks sent within the selection
  int64_t explained = 0;  ///< of those, in whole instances
};

Costs measure_costs(const Engine& engine, const EventGraph& graph, const Matches& matches,
                    const Selection& selection);

}  // namespace rankscope::patterns
