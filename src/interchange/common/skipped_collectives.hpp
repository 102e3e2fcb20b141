// Readers group collectives by their order, so an export leaves out those that some member did not record.
#pragma once

#include "trace/model/collective_sequence.hpp"

namespace rankscope {

/// Does some member lack this one, and yet have a later one?
inline bool was_skipped(const CollectiveSequence& sequence, size_t instance) {
  for (size_t member = 0; member < sequence.members.size(); ++member) {
    const auto& parts = sequence.members[member].parts;
    if (!parts.empty() && parts[parts.size() - 1].instance > instance &&
        !sequence.at(member, instance).exists())
      return true;
  }
  return false;
}

}  // namespace rankscope
