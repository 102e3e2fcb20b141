// The collectives of each communicator, as a table of members and instances.
#pragma once

#include "trace/trace.hpp"

namespace rankscope {

struct CollectiveSequence {
  struct Member {
    int rank;
    std::span<const Participation> parts;
  };

  CommId communicator;
  std::vector<Member> members;  ///< in the communicator's order; its other group follows
  size_t first_group_size = 0;
  size_t length = 0;  ///< of the longest member

  /// Nothing if the member never reached that collective.
  OpRef at(size_t member, size_t instance) const {
    const Member& m = members[member];
    return instance < m.parts.size() ? OpRef{m.rank, m.parts[instance].op} : OpRef{};
  }
};

/// One for each communicator, by id. They point into the trace.
std::vector<CollectiveSequence> collective_sequences(const Trace& trace);

}  // namespace rankscope
