// Groups collectives. All members of a communicator call them in the same order, so the nth of each
// member belong together.
#pragma once

#include "ingest/channels.hpp"

namespace rankscope {

/// The collectives on one communicator.
struct CollectiveSequence {
  struct Member {
    int rank;
    std::span<const OpId> ops;
  };

  CommId communicator;
  std::vector<Member> members;  ///< in the communicator's order; its other group follows
  size_t first_group_size = 0;
  size_t length = 0;  ///< of the longest member

  OpRef at(size_t member, size_t instance) const {
    const Member& m = members[member];
    return instance < m.ops.size() ? OpRef{m.rank, m.ops[instance]} : OpRef{};
  }
};

/// Also gives each collective operation its row in `Rank::collectives`. The result points into `channels`.
std::vector<CollectiveSequence> group_collectives(Trace& trace, const std::vector<Channels>& channels);

/// Sets `Participation::blocker` from the present times.
void find_blockers(Trace& trace, const std::vector<CollectiveSequence>& sequences);

/// Is it certain that this operation cannot complete before all members have begun theirs?
bool synchronises(const Trace& trace, const Rank& rank, const Op& op);

}  // namespace rankscope
