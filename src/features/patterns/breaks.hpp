// Finds where a pattern nearly occurs, and which messages are to blame.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

struct NearMiss {
  std::vector<std::pair<const Channel*, uint32_t>> items;
  std::vector<Break> breaks;  ///< with no instance yet
};

/// Among the free items between the whole instances of `placed`, or among all if that is nothing.
std::vector<NearMiss> find_near_misses(const Layout& layout, std::optional<uint32_t> placed, uint32_t gap);

void claim_near_misses(Claims& claims, uint32_t placed, const std::vector<NearMiss>& misses);

/// A free message is extra if the instance beside it sends from the same line, and that line sends little
/// else.
void add_strays(Claims& claims);

}  // namespace rankscope::patterns
