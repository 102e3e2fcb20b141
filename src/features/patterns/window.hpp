// One trip's worth of a layout's queues, which grows or shrinks by single messages until it keeps the rules.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// The items that the slots of one queue may take, of which [`begin`, `end`) are still to be read.
struct Strand {
  std::vector<uint32_t> items;
  size_t begin = 0, end = 0;
  int64_t surplus = 0;  ///< over what the other queues lead one to expect
};

class Window {
 public:
  /// The part of a strand that the trip has. Too few or too many, and `odd` says at which slot.
  struct Cut {
    size_t first = 0, count = 0, odd = 0;
  };

  Window(const Layout& layout, const std::vector<Strand>& strands, uint32_t gap)
      : at(layout.reference.slots.size()),
        cuts(strands.size()),
        layout_(layout),
        strands_(strands),
        gap_(gap) {}

  /// Finds a trip at the beginning or the end of what is still to be read. False if over `most` of its
  /// messages would be missing, or extra.
  bool place(bool at_end, int64_t most);

  /// Was it sent to a rank that its queue does not lead to?
  bool is_astray(const Queue& queue, uint32_t item) const {
    return item < queue.channel->begin || item >= queue.channel->end;
  }

  Positions at;
  std::vector<Cut> cuts;  ///< by queue

 private:
  void set(size_t queue, size_t count, size_t odd);
  int64_t count_wrongs(int place) const;
  int64_t count_wrongs_at_ends(size_t queue) const;
  bool is_copy(size_t queue, size_t index) const;
  bool improve(int place);

  const Layout& layout_;
  const std::vector<Strand>& strands_;
  uint32_t gap_;
  bool at_end_ = false;
  mutable std::vector<uint32_t> steps_;
};

}  // namespace rankscope::patterns
