// A reference trace laid over a group: which of the trace's items each of its slots may take.
#pragma once

#include "features/patterns/search.hpp"

namespace rankscope::patterns {

/// What the search has given away so far.
struct Claims : Matches {
  /// The `placed` of an instance that was given up.
  static constexpr uint32_t gone = INT32_MAX;

  Claims(const EventGraph& events, uint32_t most_unrelated);

  bool is_free(uint32_t item) const { return !owners[item].exists(); }
  uint32_t line_of(uint32_t item) const { return graph.items[item].line; }
  const LineCounts& free_on(const Channel* channel) const { return free[graph.index_of(*channel)]; }
  bool is_open(const Channel* channel) const {
    return channel != nullptr && channel->size() > 0 && !free_on(channel).empty();
  }
  bool has_free_messages() const {
    return std::ranges::any_of(all_channels,
                               [&](const Channel* one) { return !one->is_collective() && is_open(one); });
  }
  LineCounts free_on(const std::vector<const Channel*>& channels) const;

  InstanceId add_instance(uint32_t to, std::span<const uint32_t> items);
  /// Its items are free after the next `recount` of their channels.
  void give_up(InstanceId id) {
    --placed[instances[id].placed].count;
    instances[id].placed = gone;
  }
  /// Frees the instances of those `Placed` from `first` on, whose items lie on those channels.
  void give_up(const std::set<uint32_t>& some, InstanceId first, const std::vector<const Channel*>& channels);
  void recount(const std::vector<const Channel*>& channels);

  const EventGraph& graph;
  const uint32_t gap;
  std::vector<const Channel*> all_channels;
  std::vector<LineCounts> free;                     ///< by channel, at its last `recount`
  std::vector<const NamedCollective*> collectives;  ///< by line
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

/// One place's events in what may be an instance.
struct Share {
  Stretch stretch;
  int64_t own = 0;  ///< its events, and others that the same calls receive from the same senders
  int64_t receives = 0, others = 0;
  bool has_all = true;
  bool only_wildcards = false;  ///< so that its order is an accident of timing
};

class Layout {
 public:
  Layout(const Claims& claimed, const Group& on, std::shared_ptr<const Built> variant);

  const Queue& queue_of(int32_t slot) const { return queues[queue_index[slot]]; }
  bool is_in_queue(const Queue& queue, uint32_t item) const {
    return (!queue.label && queue.other_labels.empty()) || has_label(queue, item);
  }
  bool suits(int32_t slot, uint32_t item) const { return !is_choosy_[slot] || meets_condition(slot, item); }
  bool fits(int32_t slot, uint32_t item) const {
    return claims.is_free(item) && (shunned.empty() || !shunned[claims.line_of(item)]) && suits(slot, item);
  }
  /// Moves the slots of a queue, from `slot` on, to items that fit from `start` on. False if there are none.
  bool move(int32_t slot, uint32_t start, Positions& at) const;

  /// When that item happens on that place, as the event of `node`.
  uint32_t step_of(int place, const Node& node, uint32_t item) const {
    if (node.kind == Node::Kind::send) return graph.items[item].send_step;
    if (node.kind == Node::Kind::receive) return graph.items[item].receive_step;
    const Channel& channel = *queue_of(node.slot).channel;
    return channel.steps[size_t{member_of_[place]} * channel.size() + (item - channel.begin)];
  }

  /// Calls `too_early(node, step)` for each event that comes before a step which it has to follow.
  template <class TooEarly>
  Share share_of(int place, const Positions& at, const TooEarly& too_early) const {
    const std::vector<Node>& nodes = reference.places[place];
    thread_local std::vector<uint32_t> room;
    if (room.size() <= nodes.size()) room.resize(nodes.size() + 1);
    uint32_t* const steps = room.data() + 1;  // so that `nothing` reads as step 0
    Share share;
    for (size_t index = 0; index < nodes.size(); ++index) {
      const Node& node = nodes[index];
      const uint32_t floor = steps[index] = std::max(steps[node.after], steps[node.also]);
      if (node.kind == Node::Kind::join) continue;
      share.has_all &= at[node.slot] != absent;
      if (at[node.slot] == absent) continue;
      share.stretch.add(steps[index] = step_of(place, node, at[node.slot]));
      if (steps[index] < floor) too_early(node, floor);
      ++share.own;
      ++(node.kind == Node::Kind::receive ? share.receives : share.others);
    }
    if (share.others == 0 || share.stretch.length() > share.own + claims.gap) excuse(place, at, share);
    return share;
  }
  bool is_wildcard(const Node& node, uint32_t item) const {
    return node.kind == Node::Kind::receive &&
           has_forms(graph.receive_of(*queue_of(node.slot).channel, item), form::wildcard);
  }

  const Claims& claims;
  const EventGraph& graph;
  const Group& group;
  const std::shared_ptr<const Built> built;
  const Reference& reference = built->reference;
  std::vector<Queue> queues;
  std::vector<uint32_t> queue_index;     ///< by slot
  std::vector<const Channel*> channels;  ///< those of the graph that its queues have
  bool is_plain = true;                  ///< any message would do for a slot, and none is a collective
  std::vector<bool> shunned;             ///< by line, if there are any that no slot may take

 private:
  /// Adds what only a share that is wide, or has no sends, needs.
  void excuse(int place, const Positions& at, Share& share) const;
  bool has_forms(OpRef op, uint8_t forms) const { return forms == 0 || (forms & ~graph.forms_of(op)) == 0; }
  bool has_label(const Queue& queue, uint32_t item) const;
  bool meets_condition(int32_t slot, uint32_t item) const;

  std::map<std::pair<int, int>, Channel> absent_;
  std::vector<uint8_t> is_choosy_;
  std::set<std::pair<std::string_view, uint32_t>> origins_;  ///< with the lines that they name
  std::vector<uint32_t> member_of_;  ///< each place's row in the channel of collectives
};

}  // namespace rankscope::patterns
