// Disjoint sets of small numbers.
#pragma once

#include <boost/pending/disjoint_sets.hpp>
#include <cstdint>
#include <vector>

namespace rankscope::patterns {

using Partition = boost::disjoint_sets_with_storage<>;

/// Each in rising order, and by their lowest members.
inline std::vector<std::vector<size_t>> sets_of(Partition& partition) {
  std::vector<std::vector<size_t>> sets;
  std::vector<size_t> set_of_root(partition.parents().size(), SIZE_MAX);
  for (size_t member = 0; member < set_of_root.size(); ++member) {
    size_t& set = set_of_root[partition.find_set(member)];
    if (set == SIZE_MAX) {
      set = sets.size();
      sets.emplace_back();
    }
    sets[set].push_back(member);
  }
  return sets;
}

}  // namespace rankscope::patterns
