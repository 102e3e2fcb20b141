// The collectives of each communicator, as a table of members and instances.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

struct CollectiveSequence {
  struct Member {
    int rank;
    ParticipationSpan parts;
  };

  CommId communicator;
  std::vector<Member> members;  ///< in the communicator's order; its other group follows
  size_t first_group_size = 0;
  size_t length = 0;  ///< of the longest member

  /// Nothing if the member never reached that collective, or did not record it.
  OpRef at(size_t member, size_t instance) const {
    const Member& m = members[member];
    if (instance < m.parts.size() && m.parts[instance].instance == instance)
      return {m.rank, m.parts[instance].op};
    const auto part = std::ranges::lower_bound(m.parts, instance, {}, &Participation::instance);
    return part != m.parts.end() && part->instance == instance ? OpRef{m.rank, (*part).op} : OpRef{};
  }
};

/// One for each communicator, by id. They point into the trace.
std::vector<CollectiveSequence> collective_sequences(const Trace& trace);

}  // namespace rankscope
