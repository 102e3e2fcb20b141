// One trip's worth of a layout's messages, which grows or shrinks by single ones until it keeps the rules.
#pragma once

#include "features/patterns/layout.hpp"

namespace rankscope::patterns {

/// How many of a trip's messages may be wrong, if one in `share` may.
inline int64_t most_faults(size_t slots, size_t share) { return std::clamp<int64_t>(slots / share, 1, 64); }

/// The slots of a queue that have one line, and the items that they may take.
struct Strand {
  const Channel* channel = nullptr;
  std::vector<int32_t> slots;
  std::vector<uint32_t> items;  ///< `absent` is a hole, where one is known to be missing
  size_t begin = 0, end = 0;    ///< of those that are still to be read
  int64_t surplus = 0;          ///< over what the other strands lead one to expect
  /// The part that the trip has. Too few or too many, and `odd` says at which slot.
  size_t first = 0, count = 0, odd = 0;

  std::span<const uint32_t> extras() const {
    return {items.data() + first + odd, count - std::min(count, slots.size())};
  }
};

class Window {
 public:
  /// A slot that is absent from `model` may have any line. Instances from `first_usable` on count as free.
  Window(const Layout& layout, const Positions& model, InstanceId first_usable);

  void rewind();
  /// Ends what is to be read before the instance that has this item. False unless all strands have that
  /// ahead.
  bool stop_at(uint32_t item);
  /// Finds a trip at the beginning or the end of what is still to be read. False if none is close.
  bool place(bool at_end);

  /// How many messages the trip lacks, or how many it has too many, whichever is more.
  int64_t count_faults() const { return std::max(missing_, extra_); }
  /// The sender's steps between the strand's messages before and after the trip.
  Stretch around(const Strand& strand) const;
  /// Whether the item comes before the trip, on both its ranks.
  bool precedes(const Strand& strand, uint32_t item) const;

  Positions at;
  std::vector<Strand> strands;

 private:
  void cut(Strand& strand, size_t count, size_t odd);
  int64_t count_wrongs(int place) const;
  int64_t count_wrongs_at_ends(const Strand& strand) const;
  bool has_copy(const Strand& strand) const;
  bool improve(int place);

  const Layout& layout_;
  std::vector<std::vector<std::pair<Node, size_t>>> ends_;  ///< of each place: a node and a strand for each
  bool at_end_ = false;
  int64_t missing_ = 0, extra_ = 0;
};

}  // namespace rankscope::patterns
