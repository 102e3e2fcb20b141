// Finds an element's index from its id in constant time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace rankscope::mesh {

class IdIndex {
 public:
  /// The ids are distinct, and outlive the index.
  explicit IdIndex(std::span<const uint64_t> ids)
      : ids_(ids), table_(std::bit_ceil(3 * ids.size() + 2 * run), -1), mask_(table_.size() - 1) {
    for (size_t index = 0; index < ids.size(); ++index)
      table_[place_of(ids[index])] = static_cast<int32_t>(index);
  }

  /// -1 if it is unknown.
  int32_t find(uint64_t id) const { return table_[place_of(id)]; }

 private:
  /// So many consecutive ids stay together in the table, as neighbours are looked up together.
  static constexpr size_t run = 16;

  size_t place_of(uint64_t id) const {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = id / run * odd;
    hash = (hash ^ (hash >> 32)) * odd;
    size_t place = ((hash >> 32) + id % run) & mask_;
    while (table_[place] >= 0 && ids_[table_[place]] != id) place = (place + run + 1) & mask_;
    return place;
  }

  std::span<const uint64_t> ids_;
  std::vector<int32_t> table_;
  size_t mask_;
};

}  // namespace rankscope::mesh
