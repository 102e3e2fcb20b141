// A reference trace laid over a group: which of the trace's items each of its slots may take.
#pragma once

#include <map>

#include "features/patterns/groups.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {

/// What the search has given away so far.
struct Claims {
  explicit Claims(const EventGraph& events);

  bool is_free(uint32_t item) const { return !matches.owners[item].exists(); }
  void take(const Channel& channel, uint32_t item, InstanceId owner) {
    matches.owners[item] = owner;
    --free[graph.index_of(channel)];
  }

  const EventGraph& graph;
  Matches matches;
  std::vector<uint32_t> free;                    ///< how many items, by channel
  std::vector<CollectiveOperation> collectives;  ///< by site
};

/// The slots that take a channel's items in turn. Slots with an exact tag, or with the name of a collective,
/// have a queue of their own, so that they keep no order with the rest.
struct Queue {
  const Channel* channel = nullptr;  ///< an empty one, which is not the graph's, if there is no such traffic
  std::optional<int64_t> label;
  std::vector<int64_t> other_labels;  ///< of the channel's other queues
  std::vector<int32_t> slots;         ///< those outside blocks, in order
  bool has_blocks = false;
};

/// How many messages of an instance of that size may be wrong, for it still to count as a broken one.
inline int64_t most_faults(int64_t slots) { return std::clamp<int64_t>(slots / 6, 1, 64); }

/// For each slot, an item.
using Positions = std::vector<uint32_t>;

/// The first and last step of some events of one rank.
struct Stretch {
  uint32_t first = UINT32_MAX, last = 0;

  void add(uint32_t step) { *this = {std::min(first, step), std::max(last, step)}; }
  bool empty() const { return first > last; }
  int64_t length() const { return empty() ? 0 : int64_t{last} - first + 1; }
};

class Layout {
 public:
  Layout(const Claims& claimed, const Group& on, Reference built);

  /// False if the trace never has what a slot outside blocks needs.
  bool is_possible() const;

  const Queue& queue_of(int32_t slot) const { return queues[queue_index[slot]]; }
  bool is_in_queue(const Queue& queue, uint32_t item) const {
    return (!queue.label && queue.other_labels.empty()) || has_label(queue, item);
  }
  bool fits(int32_t slot, uint32_t item) const {
    return claims.is_free(item) && (!is_choosy_[slot] || meets_condition(slot, item));
  }
  /// The first item from `start` on that fits, or the channel's end.
  uint32_t next_fit(int32_t slot, uint32_t start) const {
    const uint32_t end = queue_of(slot).channel->end;
    while (start < end && !fits(slot, start)) ++start;
    return std::min(start, end);
  }

  /// When that item happens on that place, as the event of `node`.
  uint32_t step_of(int place, const Node& node, uint32_t item) const {
    if (node.kind == Node::Kind::send) return graph.items[item].send_step;
    if (node.kind == Node::Kind::receive) return graph.items[item].receive_step;
    const Channel& channel = *queue_of(node.slot).channel;
    return channel.steps[size_t{member_of_[place]} * channel.size() + (item - channel.begin)];
  }

  bool is_plain(const Node& node) const {
    return node.kind != Node::Kind::join &&
           (reference.blocks.empty() || reference.slots[node.slot].block == nothing);
  }

  const Claims& claims;
  const EventGraph& graph;
  const Group& group;
  Reference reference;
  std::vector<Queue> queues;
  std::vector<uint32_t> queue_index;  ///< by slot
  int64_t plain_slots = 0;

 private:
  bool has_label(const Queue& queue, uint32_t item) const;
  bool meets_condition(int32_t slot, uint32_t item) const;

  const Channel* channel_for(const Slot& slot, const Channel* meetings);

  std::map<std::pair<int, int>, Channel> absent_;
  std::vector<uint8_t> is_choosy_;
  std::vector<uint32_t> member_of_;  ///< each place's row in the channel of collectives
};

}  // namespace rankscope::patterns
