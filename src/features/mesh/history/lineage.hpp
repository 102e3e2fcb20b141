// Follows a step's refinements and coarsenings from the old elements to the new.
#pragma once

#include "features/mesh/history/stream.hpp"

namespace rankscope::mesh {

struct Lineage {
  std::vector<Inheritance> inheritance;
  std::vector<int32_t> depths;  ///< of the new elements: refinements less coarsenings since the run began
  int64_t refined = 0, coarsened = 0;
};

/// Both lists of ids are sorted. A rank's families apply in their order, and each waits for those of other
/// ranks that make its old elements. A new element may have the id of an old one.
Lineage follow_families(const std::vector<Stream>& streams, std::span<const uint64_t> old_ids,
                        std::span<const int32_t> old_depths, std::span<const uint64_t> new_ids,
                        Complaints& complaints);

}  // namespace rankscope::mesh
