#include "features/patterns/scanner.hpp"

namespace rankscope::patterns {

bool Scanner::is_right(int place, const Positions& items) {
  faults_.clear();
  const Share share =
      share_of(place, items, [&](const Node& node, uint32_t floor) { faults_.push_back({node, floor}); });
  const bool is_tight = share.stretch.length() <= share.others + std::min<int64_t>(share.receives, 1);
  if (!faults_.empty() || share.only_wildcards || is_tight) return faults_.empty();
  // The repetitions of a block are not known yet, so the gaps around it are checked with them.
  if (share.stretch.length() <= share.own + claims.gap || !share.has_all) {
    blame_lookalikes(place, items, share.stretch);
    return faults_.empty();
  }
  const auto floor = static_cast<uint32_t>(share.stretch.last + 1 - share.own - claims.gap);
  for (const Node& node : reference.places[place])
    if (node.kind != Node::Kind::join && step_of(place, node, items[node.slot]) < floor)
      faults_.push_back({node, floor});
  return false;
}

bool Scanner::is_lookalike(const Queue& queue, const Positions& items, uint32_t item) const {
  const Item& other = graph.items[item];
  bool shares_site = false;
  for (const int32_t slot : queue.slots) {
    const Item& own = graph.items[items[slot]];
    if (queue.channel->is_collective() ? &own == &other : own.receive_step == other.receive_step)
      return false;
    shares_site |= graph.sites[own.line] == graph.sites[other.line];
  }
  return shares_site && claims.is_free(item) && is_in_queue(queue, item);
}

/// A lookalike after a slot's item moves that slot on, and one before it the place's earliest event.
void Scanner::blame_lookalikes(int place, const Positions& items, Stretch stretch) {
  bool is_enclosed = false;
  const Node* earliest = nullptr;
  for (const Node& node : reference.places[place]) {
    if (node.kind == Node::Kind::join || items[node.slot] == absent) continue;
    if (earliest == nullptr && step_of(place, node, items[node.slot]) == stretch.first) earliest = &node;
    const Queue& queue = queue_of(node.slot);
    if (queue.has_blocks || node.slot != queue.slots.front()) continue;
    const auto meets_one = [&](int way) {
      for (uint32_t item = items[node.slot] + way;
           item - queue.channel->begin < queue.channel->size() && stretch.holds(step_of(place, node, item));
           item += way)
        if (is_lookalike(queue, items, item)) return true;
      return false;
    };
    if (meets_one(1)) faults_.push_back({node});
    is_enclosed = is_enclosed || meets_one(-1);
  }
  if (is_enclosed && faults_.empty()) faults_.push_back({*earliest});
}

bool Scanner::is_instance(const Positions& items) {
  for (int place = 0; place < std::ssize(group.ranks); ++place)
    if (items.empty() || !is_right(place, items)) return false;
  return true;
}

void Scanner::rewind() {
  is_spent_ = false;
  ahead_.assign(reference.slots.size(), absent);
  for (const Queue& queue : queues)
    for (const int32_t slot : queue.slots) ahead_[slot] = queue.channel->begin;
}

bool Scanner::finds_one(bool passes_over) {
  for (const Queue& queue : queues)
    is_spent_ = is_spent_ || (!queue.slots.empty() && !move(queue.slots.front(), 0, ahead_));
  if (is_spent_) return false;
  std::queue<int> unchecked;  // in turn, so that a place with many partners is not checked after each
  std::vector<bool> is_unchecked(group.ranks.size());
  const auto mark = [&](int first, int last) {
    for (int place = first; place <= last; ++place) {
      if (!is_unchecked[place]) unchecked.push(place);
      is_unchecked[place] = true;
    }
  };
  const auto last_place = static_cast<int>(group.ranks.size()) - 1;
  for (mark(0, last_place); !unchecked.empty(); unchecked.pop()) {
    const int place = unchecked.front();
    is_unchecked[place] = false;
    if (is_right(place, ahead_)) continue;
    if (!passes_over) return false;
    // Later slots first, since moving one pushes those behind it in its queue.
    std::ranges::sort(faults_, std::greater(), [](const Fault& fault) { return fault.node.slot; });
    for (int32_t moved = nothing; const auto& [node, floor] : faults_) {
      if (std::exchange(moved, node.slot) == node.slot) continue;
      uint32_t item = ahead_[node.slot];
      while (item + 1 < queue_of(node.slot).channel->end && step_of(place, node, item + 1) < floor) ++item;
      reject(node.slot, item);
      if (is_spent_) return false;
      for (const int end : {reference.slots[node.slot].source, reference.slots[node.slot].destination})
        mark(std::max(end, 0), end == nothing ? last_place : end);
    }
  }
  at = ahead_;
  return true;
}

bool Scanner::finds_next() {
  constexpr uint32_t farthest = 4096;
  if (!reference.blocks.empty()) return false;
  for (const Queue& queue : queues) {
    uint32_t item = at[queue.slots.back()] + 1;
    const uint32_t end = item + std::min<uint32_t>(queue.channel->end - item, farthest + queue.slots.size());
    for (const int32_t slot : queue.slots) {
      while (item < end && (claims.line_of(item) != claims.line_of(at[slot]) || !fits(slot, item))) ++item;
      if (item == end) return false;
      at[slot] = item++;
    }
  }
  return is_instance(at);
}

Positions Scanner::arrange(std::vector<uint32_t> items) const {
  if (!reference.blocks.empty() || items.size() != reference.slots.size()) return {};
  std::ranges::sort(items);
  Positions arranged(items.size());
  for (const Queue& queue : queues) {
    auto item = std::ranges::lower_bound(items, queue.channel->begin);
    for (const int32_t slot : queue.slots) {
      if (item == items.end() || *item >= queue.channel->end || !suits(slot, *item)) return {};
      arranged[slot] = *item++;
    }
  }
  return arranged;
}

void Scanner::prefer_kin() {
  LineCounts sharing;
  for (const uint32_t item : at)
    if (item != absent) ++sharing[claims.line_of(item)];
  for (const Queue& queue : queues) {
    if (sharing.size() == 1 || queue.has_blocks || queue.channel->is_collective()) continue;
    for (const int32_t slot : queue.slots) {
      const uint32_t rival = at[slot] + 1;
      if (rival == queue.channel->end || !sharing.contains(claims.line_of(rival)) ||
          sharing[claims.line_of(rival)] <= sharing[claims.line_of(at[slot])])
        continue;
      Positions before;
      for (const int32_t other : queue.slots) before.push_back(at[other]);
      const Slot& ends = reference.slots[slot];
      if (move(slot, rival, at) && is_right(ends.source, at) && is_right(ends.destination, at)) continue;
      for (size_t index = 0; index < before.size(); ++index) at[queue.slots[index]] = before[index];
    }
  }
}

}  // namespace rankscope::patterns
