// The sets of ranks on which patterns are tried.
#pragma once

#include "features/patterns/event_graph.hpp"

namespace rankscope::patterns {

struct Group {
  CommId communicator;     ///< of its messages
  std::vector<int> ranks;  ///< by place

  auto operator<=>(const Group&) const = default;
};

/// Each once, and larger ones first.
std::vector<Group> find_groups(const EventGraph& graph);

}  // namespace rankscope::patterns
