// A reference trace laid over a group: which of the trace's items each of its slots may take.
#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <map>

#include "features/patterns/groups.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {

/// How many messages each line has.
using LineCounts =
    boost::container::flat_map<uint32_t, int64_t, std::less<>,
                               boost::container::small_vector<std::pair<uint32_t, int64_t>, 1>>;

/// What the search has given away so far.
struct Claims {
  Claims(const EventGraph& events, const std::vector<bool>& regular);

  bool is_free(uint32_t item) const { return !matches.owners[item].exists(); }
  SiteId line_of(uint32_t item) const { return graph.items[item].site; }
  bool is_open(const Channel& channel) const {
    return channel.size() > 0 && !free[graph.index_of(channel)].empty();
  }
  bool has_free_messages() const {
    return std::ranges::any_of(
        graph.channels, [&](const Channel& channel) { return !channel.is_collective() && is_open(channel); });
  }
  /// Brings `free` up to date.
  void count(const Channel& channel);

  const EventGraph& graph;
  const std::vector<bool>& may_break;  ///< by line, for the patterns that the user did not choose
  Matches matches;
  std::vector<LineCounts> free;                     ///< by channel
  std::vector<const NamedCollective*> collectives;  ///< by site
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

/// For each slot, an item, or `absent`.
using Positions = std::vector<uint32_t>;
constexpr uint32_t absent = ItemId::none;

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
    return claims.is_free(item) && (shunned.empty() || !shunned[claims.line_of(item)]) && suits(slot, item);
  }
  bool suits(int32_t slot, uint32_t item) const { return !is_choosy_[slot] || meets_condition(slot, item); }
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
  std::vector<bool> shunned;  ///< by line, if there are any that no slot may take

 private:
  bool has_label(const Queue& queue, uint32_t item) const;
  bool meets_condition(int32_t slot, uint32_t item) const;

  const Channel* channel_for(const Slot& slot, const Channel* meetings);

  std::map<std::pair<int, int>, Channel> absent_;
  std::vector<uint8_t> is_choosy_;
  std::set<std::pair<std::string_view, uint32_t>>
      origins_;                      ///< those of its conditions, each with the lines that it names
  std::vector<uint32_t> member_of_;  ///< each place's row in the channel of collectives
};

}  // namespace rankscope::patterns
