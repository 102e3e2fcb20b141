#include "features/patterns/repetitions.hpp"

#include <ranges>

namespace rankscope::patterns {
namespace {

/// A block's nodes on one place.
struct Share {
  int place;
  int32_t first, last;
};

class Taker {
 public:
  Taker(const Layout& layout, Positions plain, uint32_t gap)
      : layout_(layout),
        reference_(layout.reference),
        gap_(gap),
        at_(std::move(plain)),
        queue_ends_(layout.queues.size()),
        first_in_block_(layout.queues.size(), INT32_MAX),
        shares_(reference_.blocks.size()),
        places_(reference_.places.size()) {
    for (const Block& block : reference_.blocks)
      for (const int32_t slot : block.slots) {
        at_[slot] = absent;
        int32_t& first = first_in_block_[layout.queue_index[slot]];
        first = std::min(first, slot);
      }
    for (const Queue& queue : layout.queues)
      for (const int32_t slot : queue.slots) lines_.emplace(queue.channel, layout.claims.line_of(at_[slot]));
    for (int place = 0; place < std::ssize(places_); ++place) survey(place);
  }

  Repetitions take() {
    for (size_t block = 0; block < shares_.size(); ++block) {
      for (const Share& share : shares_[block]) evaluate(share.place, share.first);
      int64_t count = 0;
      while (count < reference_.blocks[block].most && take_repetition(block)) ++count;
      for (const Share& share : shares_[block])
        places_[share.place].evaluated = std::min(places_[share.place].evaluated, share.first);
    }
    for (const Queue& queue : layout_.queues)
      for (const int32_t slot : queue.slots) repetitions_.taken.emplace_back(slot, at_[slot]);
    std::vector<uint32_t> own;
    own.reserve(repetitions_.taken.size());
    for (const auto& [slot, item] : repetitions_.taken) own.push_back(item);
    std::ranges::sort(own);
    for (int place = 0; place < std::ssize(places_) && !repetitions_.fault; ++place) verify(place, own);
    return std::move(repetitions_);
  }

 private:
  struct Place {
    std::vector<uint32_t> values;  ///< for each node, after one for `nothing`: its step, or what it follows
    std::vector<uint32_t> limits;  ///< likewise: the first step that has to follow it
    Stretch stretch;
    int64_t events = 0, repetitions = 0;
    bool has_wildcards = false;
    int32_t evaluated = 0;  ///< how many of its values are up to date
  };

  /// Brings the values before `end` up to date. False if the order of those is wrong.
  bool evaluate(int place, int32_t end) {
    const std::vector<Node>& nodes = reference_.places[place];
    std::vector<uint32_t>& values = places_[place].values;
    bool is_ordered = true;
    for (int32_t& index = places_[place].evaluated; index < end; ++index) {
      const Node& node = nodes[index];
      const uint32_t floor = std::max(values[node.after + 1], values[node.also + 1]);
      const bool occurs = node.kind != Node::Kind::join && at_[node.slot] != absent;
      values[index + 1] = occurs ? layout_.step_of(place, node, at_[node.slot]) : floor;
      is_ordered &= values[index + 1] >= floor;
    }
    return is_ordered;
  }

  void survey(int place) {
    const std::vector<Node>& nodes = reference_.places[place];
    Place& state = places_[place];
    state.values.resize(nodes.size() + 1);
    state.limits.resize(nodes.size() + 1, UINT32_MAX);
    evaluate(place, static_cast<int32_t>(nodes.size()));
    for (auto index = static_cast<int32_t>(nodes.size()) - 1; index >= 0; --index) {
      const Node& node = nodes[index];
      uint32_t limit = state.limits[index + 1];
      if (layout_.is_plain(node)) {
        state.stretch.add(state.values[index + 1]);
        state.has_wildcards |= node.kind == Node::Kind::receive &&
                               (layout_.graph.items[at_[node.slot]].receive_forms & form::wildcard) != 0;
        if (node.slot < first_in_block_[layout_.queue_index[node.slot]])
          limit = std::min(limit, state.values[index + 1]);
      } else if (node.kind != Node::Kind::join) {
        std::vector<Share>& shares = shares_[reference_.slots[node.slot].block];
        if (shares.empty() || shares.back().place != place) shares.push_back({place, index, index});
        shares.back().first = index;
      }
      for (const int32_t before : {node.after, node.also})
        state.limits[before + 1] = std::min(state.limits[before + 1], limit);
    }
  }

  /// The step after which the next repetition comes on that place.
  uint32_t floor_of(const Share& share) const {
    const std::vector<Node>& nodes = reference_.places[share.place];
    const Place& state = places_[share.place];
    uint32_t floor = state.values[nodes[share.first].after + 1];
    if (nodes[share.first].after == nothing && !state.stretch.empty())
      floor = state.stretch.first - std::min(state.stretch.first, gap_ + share.last - share.first + 1);
    for (int32_t index = share.first; index <= share.last; ++index)
      if (nodes[index].kind != Node::Kind::join && at_[nodes[index].slot] != absent)
        floor = std::max(floor, layout_.step_of(share.place, nodes[index], at_[nodes[index].slot]));
    return floor;
  }

  /// The first item that a slot of a block may take: after those before it in its queue, and in time.
  uint32_t start_of(size_t block, int32_t slot, uint32_t queue_end) const {
    const Queue& queue = layout_.queue_of(slot);
    const auto later = std::ranges::lower_bound(queue.slots, slot);
    if (later != queue.slots.begin()) return std::max(queue_end, at_[*(later - 1)] + 1);
    if (queue_end > 0) return queue_end;
    if (later != queue.slots.end()) return at_[*later];
    uint32_t start = queue.channel->begin;
    for (const Share& share : shares_[block])
      for (int32_t index = share.first; index <= share.last; ++index) {
        const Node& node = reference_.places[share.place][index];
        if (node.slot != slot) continue;
        const uint32_t floor = floor_of(share);
        const auto items = std::views::iota(start, queue.channel->end);
        start += static_cast<uint32_t>(
            std::ranges::partition_point(
                items, [&](uint32_t item) { return layout_.step_of(share.place, node, item) < floor; }) -
            items.begin());
      }
    return start;
  }

  /// The stretch of a repetition on one place; nothing if it is out of order, or runs into its queues' next
  /// message.
  std::optional<Stretch> stretch_of(const Share& share) {
    const std::vector<Node>& nodes = reference_.places[share.place];
    const uint32_t floor = floor_of(share);
    std::vector<uint32_t> steps(share.last - share.first + 1);
    const auto value = [&](int32_t node) { return node < share.first ? floor : steps[node - share.first]; };
    Stretch stretch;
    uint32_t next = UINT32_MAX;
    for (int32_t index = share.first; index <= share.last; ++index) {
      const Node& node = nodes[index];
      uint32_t& step = steps[index - share.first] = std::max(value(node.after), value(node.also));
      const auto item = trial_.find(node.slot);
      if (item == trial_.end()) continue;
      const uint32_t earliest = std::exchange(step, layout_.step_of(share.place, node, item->second));
      if (step < earliest || step > places_[share.place].limits[index + 1]) return std::nullopt;
      stretch.add(step);
      const uint32_t following = trial_ends_[layout_.queue_index[node.slot]];
      if (following < layout_.queue_of(node.slot).channel->end)
        next = std::min(next, layout_.step_of(share.place, node, following));
    }
    return next < stretch.last ? std::nullopt : std::optional(stretch);
  }

  bool choose_items(size_t block) {
    trial_.clear();
    trial_ends_.clear();
    for (const int32_t slot : reference_.blocks[block].slots) {
      const Queue& queue = layout_.queue_of(slot);

      uint32_t& end = trial_ends_.emplace(layout_.queue_index[slot], queue_ends_[layout_.queue_index[slot]])
                          .first->second;
      const uint32_t item = layout_.next_fit(slot, start_of(block, slot, end));
      if (item == queue.channel->end) return false;
      trial_[slot] = item;
      end = item + 1;
      // The slots that come later in the queue make room.
      uint32_t start = end;
      for (auto later = std::ranges::lower_bound(queue.slots, slot); later != queue.slots.end(); ++later) {
        trial_[*later] = layout_.next_fit(*later, std::max(start, at_[*later]));
        if (trial_[*later] == queue.channel->end) return false;
        start = trial_[*later] + 1;
      }
    }
    return true;
  }

  /// Between two steps, apart from the `own` items, which are sorted. A rank that takes messages as they come
  /// has none.
  bool has_lookalike(int place, uint32_t begin, uint32_t end, std::span<const uint32_t> own) const {
    const EventGraph& graph = layout_.graph;
    const int rank = layout_.group.ranks[place];
    for (uint32_t step = begin; step < end && !places_[place].has_wildcards; ++step) {
      const ItemId item = graph.item_of_op[rank][graph.events[rank][step]];
      if (item.exists() && layout_.claims.is_free(item) && !std::ranges::binary_search(own, uint32_t{item}) &&
          lines_.contains({&graph.channel_of(item), graph.items[item].site}))
        return true;
    }
    return false;
  }

  bool take_repetition(size_t block) {
    if (!choose_items(block)) return false;
    std::vector<Stretch> stretches;
    bool follows_closely = false;
    for (const Share& share : shares_[block]) {
      const auto stretch = stretch_of(share);
      if (!stretch) return false;
      stretches.push_back(*stretch);
      const uint32_t floor = floor_of(share);
      follows_closely = follows_closely || (stretch->last - floor <= gap_ + share.last - share.first + 1 &&
                                            !has_lookalike(share.place, floor + 1, stretch->first, {}));
    }
    if (!follows_closely) return false;
    for (const auto& [slot, item] : trial_) at_[slot] = item;
    for (const auto& [queue, end] : trial_ends_) queue_ends_[queue] = end;
    for (const int32_t slot : reference_.blocks[block].slots)
      repetitions_.taken.emplace_back(slot, at_[slot]);
    for (size_t index = 0; index < stretches.size(); ++index) {
      const Share& share = shares_[block][index];
      Place& state = places_[share.place];
      state.stretch.add(stretches[index].first);
      state.stretch.add(stretches[index].last);
      state.events += share.last - share.first + 1;
      ++state.repetitions;
    }
    return true;
  }

  /// Each repetition may bring its own unrelated events.
  void verify(int place, std::span<const uint32_t> own) {
    Place& state = places_[place];
    state.evaluated = 0;
    const bool is_ordered = evaluate(place, static_cast<int32_t>(reference_.places[place].size()));
    int32_t earliest = nothing;
    uint32_t earliest_step = UINT32_MAX;
    for (const Node& node : reference_.places[place]) {
      if (!layout_.is_plain(node)) continue;
      const uint32_t step = layout_.step_of(place, node, at_[node.slot]);
      state.stretch.add(step);
      state.events += layout_.graph.items[at_[node.slot]].batch;
      if (step < earliest_step) std::tie(earliest, earliest_step) = std::pair(node.slot, step);
    }
    const bool is_close = state.stretch.length() <= state.events + gap_ * (1 + state.repetitions);
    if (earliest == nothing ||
        (is_ordered && is_close && !has_lookalike(place, state.stretch.first, state.stretch.last, own)))
      return;
    // A message from another line than the next in its queue is what kept a block from repeating.
    for (const Queue& queue : layout_.queues) {
      if (!queue.has_blocks || queue.slots.empty() ||
          queue_ends_[layout_.queue_index[queue.slots.front()]] > 0)
        continue;
      const uint32_t item = at_[queue.slots.front()];
      if (item + 1 == queue.channel->end || layout_.claims.line_of(item) == layout_.claims.line_of(item + 1))
        continue;
      repetitions_.fault = {queue.slots.front(), item};
      return;
    }
    repetitions_.fault = {earliest,
                          std::max(at_[earliest] + 1, queue_ends_[layout_.queue_index[earliest]]) - 1};
  }

  const Layout& layout_;
  const Reference& reference_;
  uint32_t gap_;
  Positions at_;  ///< for a slot of a block, its item in the last repetition
  std::vector<uint32_t> queue_ends_;
  std::vector<int32_t> first_in_block_;  ///< by queue; its later slots make room for repetitions
  std::set<std::pair<const Channel*, uint32_t>> lines_;  ///< of the slots outside blocks
  std::vector<std::vector<Share>> shares_;
  std::vector<Place> places_;
  std::unordered_map<int32_t, uint32_t> trial_;
  std::unordered_map<uint32_t, uint32_t> trial_ends_;
  Repetitions repetitions_;
};

}  // namespace

Repetitions take_repetitions(const Layout& layout, const Positions& plain, uint32_t gap) {
  return Taker(layout, plain, gap).take();
}

}  // namespace rankscope::patterns
