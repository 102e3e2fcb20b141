// Adds to an instance as many repetitions of its `optional` and `repeat` blocks as follow in the trace.
#include <ranges>

#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {
namespace {

class Taker {
 public:
  explicit Taker(Scanner& found)
      : found_(found),
        reference_(found.reference),
        gap_(found.claims.gap),
        at_(found.at),
        queue_ends_(found.queues.size()),
        pieces_(reference_.blocks.size()),
        places_(reference_.places.size()) {
    std::vector<int32_t> first_in_block(found.queues.size(), INT32_MAX);
    for (int32_t slot = static_cast<int32_t>(at_.size()) - 1; slot >= 0; --slot) {
      if (at_[slot] == absent)
        first_in_block[found.queue_index[slot]] = slot;
      else
        lines_.emplace(found.queue_of(slot).channel, found.claims.line_of(at_[slot]));
    }
    for (int place = 0; place < std::ssize(places_); ++place) survey(place, first_in_block);
  }

  std::vector<uint32_t> take() {
    for (size_t block = 0; block < pieces_.size(); ++block) {
      for (Piece& piece : pieces_[block]) piece.floor = floor_of(piece);
      int64_t count = 0;
      while (count < reference_.blocks[block].most && take_repetition(block, count == 0)) ++count;
    }
    for (const Queue& queue : found_.queues)
      for (const int32_t slot : queue.slots) taken_.push_back(at_[slot]);
    std::ranges::sort(taken_);
    for (int place = 0; place < std::ssize(places_); ++place) {
      if (is_right(place)) continue;
      pass_over(place);
      return {};
    }
    return std::move(taken_);
  }

 private:
  /// A block's nodes on one place, and the step after which its next repetition comes there.
  struct Piece {
    int place;
    int32_t first, last;
    uint32_t floor = 0;
  };

  struct Place {
    std::vector<uint32_t> steps;   ///< for `nothing` and nodes up to the last block: its step, or its floor
    std::vector<uint32_t> limits;  ///< for `nothing` and each node: the first step that has to follow it
    Stretch stretch;
    int64_t allowance = 0;  ///< for earlier repetitions, and the unrelated events that each may bring
    bool has_wildcards = false;
  };

  /// The slots that come after a block's in their queue make room for its repetitions, and so set no limit.
  void survey(int place, const std::vector<int32_t>& first_in_block) {
    const std::vector<Node>& nodes = reference_.places[place];
    Place& state = places_[place];
    state.limits.resize(nodes.size() + 1, UINT32_MAX);
    for (auto index = static_cast<int32_t>(nodes.size()) - 1; index >= 0; --index) {
      const Node& node = nodes[index];
      uint32_t limit = state.limits[index + 1];
      if (node.kind != Node::Kind::join && at_[node.slot] != absent) {
        const uint32_t step = found_.step_of(place, node, at_[node.slot]);
        state.stretch.add(step);
        state.has_wildcards |= found_.is_wildcard(node, at_[node.slot]);
        if (node.slot < first_in_block[found_.queue_index[node.slot]]) limit = std::min(limit, step);
      } else if (node.kind != Node::Kind::join) {
        std::vector<Piece>& pieces = pieces_[reference_.slots[node.slot].block];
        if (pieces.empty() || pieces.back().place != place) pieces.push_back({place, index, index});
        pieces.back().first = index;
      }
      for (const int32_t before : {node.after, node.also})
        state.limits[before + 1] = std::min(state.limits[before + 1], limit);
    }
  }

  uint32_t floor_of(const Piece& piece) {
    const std::vector<Node>& nodes = reference_.places[piece.place];
    auto& [steps, limits, stretch, allowance, has_wildcards] = places_[piece.place];
    steps.resize(std::clamp<size_t>(steps.size(), 1, piece.first + 1));
    while (std::ssize(steps) <= piece.first) {
      const Node& node = nodes[steps.size() - 1];
      steps.push_back(node.kind != Node::Kind::join && at_[node.slot] != absent
                          ? found_.step_of(piece.place, node, at_[node.slot])
                          : std::max(steps[node.after + 1], steps[node.also + 1]));
    }
    if (nodes[piece.first].after != nothing || stretch.length() == 0)
      return steps[nodes[piece.first].after + 1];
    return stretch.first - std::min(stretch.first, gap_ + piece.last - piece.first + 1);
  }

  /// The first item that a slot of a block may take: after those before it in its queue, and in time.
  uint32_t start_of(size_t block, int32_t slot, uint32_t queue_end) const {
    const Queue& queue = found_.queue_of(slot);
    const auto later = std::ranges::lower_bound(queue.slots, slot);
    if (later != queue.slots.begin()) return std::max(queue_end, at_[*(later - 1)] + 1);
    if (queue_end > 0) return queue_end;
    if (later != queue.slots.end()) return at_[*later];
    uint32_t start = queue.channel->begin;
    for (const Piece& piece : pieces_[block])
      for (const Node& node :
           std::span(reference_.places[piece.place]).subspan(piece.first, piece.last - piece.first + 1)) {
        const auto is_early = [&](uint32_t item) {
          return found_.step_of(piece.place, node, item) < piece.floor;
        };
        const auto items = std::views::iota(start, queue.channel->end);
        if (node.slot == slot)
          start += static_cast<uint32_t>(std::ranges::partition_point(items, is_early) - items.begin());
      }
    return start;
  }

  bool choose_items(size_t block) {
    trial_.clear();
    trial_ends_.clear();
    for (const int32_t slot : reference_.blocks[block].slots) {
      const Queue& queue = found_.queue_of(slot);
      uint32_t& end = trial_ends_.try_emplace(found_.queue_index[slot], queue_ends_[found_.queue_index[slot]])
                          .first->second;
      const auto give = [&](int32_t to, uint32_t item) {
        while (item < queue.channel->end && !found_.fits(to, item)) ++item;
        return (trial_[to] = item) + 1;
      };
      uint32_t next = end = give(slot, start_of(block, slot, end));
      // The slots that come later in the queue make room.
      for (auto later = std::ranges::lower_bound(queue.slots, slot); later != queue.slots.end(); ++later)
        next = give(*later, std::max(next, at_[*later]));
      if (next > queue.channel->end) return false;
    }
    return true;
  }

  /// The stretch of a repetition on one place; nothing if it is out of order, or runs into its queues' next
  /// message.
  std::optional<Stretch> stretch_of(const Piece& piece) {
    std::vector<uint32_t> steps(piece.last - piece.first + 1);
    const auto value = [&](int32_t node) {
      return node < piece.first ? piece.floor : steps[node - piece.first];
    };
    Stretch stretch;
    uint32_t next = UINT32_MAX;
    for (int32_t index = piece.first; index <= piece.last; ++index) {
      const Node& node = reference_.places[piece.place][index];
      uint32_t& step = steps[index - piece.first] = std::max(value(node.after), value(node.also));
      if (node.kind == Node::Kind::join) continue;
      const uint32_t earliest = std::exchange(step, found_.step_of(piece.place, node, trial_[node.slot]));
      if (step < earliest || step > places_[piece.place].limits[index + 1]) return std::nullopt;
      stretch.add(step);
      if (const uint32_t following = trial_ends_[found_.queue_index[node.slot]];
          following < found_.queue_of(node.slot).channel->end)
        next = std::min(next, found_.step_of(piece.place, node, following));
    }
    return next < stretch.last ? std::nullopt : std::optional(stretch);
  }

  /// Between two steps, apart from the `own` items, which are sorted. A rank that takes messages as they come
  /// has none.
  bool has_lookalike(int place, uint32_t begin, uint32_t end, std::span<const uint32_t> own) const {
    const EventGraph& graph = found_.graph;
    const int rank = found_.group.ranks[place];
    for (uint32_t step = begin; step < end && !places_[place].has_wildcards; ++step) {
      const ItemId item = graph.item_at(rank, step);
      if (item.exists() && found_.claims.is_free(item) && !std::ranges::binary_search(own, uint32_t{item}) &&
          lines_.contains({&graph.channel_of(item), graph.items[item].line}))
        return true;
    }
    return false;
  }

  bool take_repetition(size_t block, bool is_first) {
    if (!choose_items(block)) return false;
    std::vector<Stretch> stretches;
    bool follows_closely = false;
    for (const Piece& piece : pieces_[block]) {
      const auto stretch = stretch_of(piece);
      if (!stretch) return false;
      stretches.push_back(*stretch);
      follows_closely =
          follows_closely || (stretch->last - piece.floor <= gap_ + piece.last - piece.first + 1 &&
                              !has_lookalike(piece.place, piece.floor + 1, stretch->first, {}));
    }
    if (!follows_closely) return false;
    for (const auto& [slot, item] : trial_) at_[slot] = item;
    for (const auto& [queue, end] : trial_ends_) queue_ends_[queue] = end;
    for (const int32_t slot : reference_.blocks[block].slots) taken_.push_back(at_[slot]);
    for (auto stretch = stretches.begin(); Piece & piece : pieces_[block]) {
      places_[piece.place].stretch.add(stretch->first);
      places_[piece.place].allowance += gap_ + (is_first ? 0 : piece.last - piece.first + 1);
      piece.floor = stretch++->last;
    }
    return true;
  }

  bool is_right(int place) const {
    bool is_ordered = true;
    Share share = found_.share_of(place, at_, [&](const Node&, uint32_t) { is_ordered = false; });
    share.stretch.first = std::min(share.stretch.first, places_[place].stretch.first);
    return is_ordered && share.stretch.length() <= share.own + gap_ + places_[place].allowance &&
           !has_lookalike(place, share.stretch.first, share.stretch.last, taken_);
  }

  /// A message from another line than the next in its queue is what kept a block from repeating. Otherwise
  /// the place's earliest event is to blame.
  void pass_over(int place) {
    for (const Queue& queue : found_.queues) {
      if (!queue.has_blocks || queue.slots.empty() ||
          queue_ends_[found_.queue_index[queue.slots.front()]] > 0)
        continue;
      const uint32_t item = at_[queue.slots.front()];
      if (item + 1 < queue.channel->end && found_.claims.line_of(item) != found_.claims.line_of(item + 1))
        return found_.reject(queue.slots.front(), item);
    }
    std::pair<uint32_t, int32_t> earliest(
        UINT32_MAX, static_cast<int32_t>(std::ranges::min_element(found_.at) - found_.at.begin()));
    for (const Node& node : reference_.places[place])
      if (node.kind != Node::Kind::join && found_.at[node.slot] != absent)
        earliest = std::min(earliest, {found_.step_of(place, node, at_[node.slot]), node.slot});
    found_.reject(earliest.second,
                  std::max(at_[earliest.second] + 1, queue_ends_[found_.queue_index[earliest.second]]) - 1);
  }

  Scanner& found_;
  const Reference& reference_;
  const uint32_t gap_;
  Positions at_;  ///< for a slot of a block, its item in the last repetition
  std::vector<uint32_t> queue_ends_;
  std::set<std::pair<const Channel*, uint32_t>> lines_;  ///< of the slots outside blocks
  std::vector<std::vector<Piece>> pieces_;               ///< by block
  std::vector<Place> places_;
  std::map<int32_t, uint32_t> trial_;
  std::map<uint32_t, uint32_t> trial_ends_;
  std::vector<uint32_t> taken_;
};

}  // namespace

std::vector<uint32_t> Scanner::take_repetitions() { return Taker(*this).take(); }

}  // namespace rankscope::patterns
