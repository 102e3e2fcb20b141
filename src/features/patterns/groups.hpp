// The sets of ranks on which patterns are tried.
#pragma once

#include "features/patterns/event_graph.hpp"

namespace rankscope::patterns {

struct Group {
  CommId communicator;     ///< of its messages
  std::vector<int> ranks;  ///< by place

  auto operator<=>(const Group&) const = default;
  /// Larger ones go first, and then those whose places follow the ranks.
  std::tuple<int64_t, CommId, bool, const std::vector<int>&> precedence() const {
    return {-std::ssize(ranks), communicator, !std::ranges::is_sorted(ranks), ranks};
  }
};

/// Each once, by precedence. With `owners`, only the items that have none count.
std::vector<Group> find_groups(const EventGraph& graph, std::span<const InstanceId> owners = {});

/// Whole communicators in each order in which one line passes free messages around them, between two
/// collectives.
std::vector<Group> find_circles(const EventGraph& graph, std::span<const InstanceId> owners);

/// Those between the group's ranks, on its communicator.
std::vector<const Channel*> channels_within(const EventGraph& graph, const Group& group);

}  // namespace rankscope::patterns
