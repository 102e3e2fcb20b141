#include "features/patterns/scanner.hpp"

#include <queue>

namespace rankscope::patterns {

[[gnu::flatten]] std::vector<Scanner::Fault> Scanner::faults_of(int place, const Positions& items) const {
  std::vector<Fault> faults;
  const Share share =
      share_of(place, items, [&](const Node& node, uint32_t floor) { faults.push_back({node, floor}); });
  const bool is_tight = share.stretch.length() <= share.others + std::min<int64_t>(share.receives, 1);
  if (!faults.empty() || share.only_wildcards || is_tight) return faults;
  // The repetitions of a block are not known yet, so the gaps around it are checked with them.
  if (share.stretch.length() <= share.own + claims.gap || !share.has_all)
    return blame_lookalikes(place, items, share.stretch);
  const auto floor = static_cast<uint32_t>(share.stretch.last + 1 - share.own - claims.gap);
  for (const Node& node : reference.places[place])
    if (node.kind != Node::Kind::join && step_of(place, node, items[node.slot]) < floor)
      faults.push_back({node, floor});
  return faults;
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

/// A lookalike after a queue's first item moves on a slot that has another line, or else the first. One
/// before it moves the place's earliest event.
std::vector<Scanner::Fault> Scanner::blame_lookalikes(int place, const Positions& items,
                                                      Stretch stretch) const {
  std::vector<Fault> faults;
  bool is_enclosed = false;
  const Node* earliest = nullptr;
  for (const Node& node : reference.places[place]) {
    if (node.kind == Node::Kind::join || items[node.slot] == absent) continue;
    if (earliest == nullptr && step_of(place, node, items[node.slot]) == stretch.first) earliest = &node;
    const Queue& queue = queue_of(node.slot);
    if (queue.has_blocks || node.slot != queue.slots.front()) continue;
    const auto lookalike = [&](int way) {
      for (uint32_t item = items[node.slot] + way;
           item - queue.channel->begin < queue.channel->size() && stretch.holds(step_of(place, node, item));
           item += way)
        if (is_lookalike(queue, items, item)) return item;
      return absent;
    };
    if (const uint32_t later = lookalike(1); later != absent) {
      const auto stranger = std::ranges::find_if(
          queue.slots, [&](int32_t slot) { return claims.line_of(items[slot]) != claims.line_of(later); });
      faults.push_back({{.kind = node.kind, .slot = stranger == queue.slots.end() ? node.slot : *stranger}});
    }
    is_enclosed = is_enclosed || lookalike(-1) != absent;
  }
  if (is_enclosed && faults.empty()) faults.push_back({*earliest});
  return faults;
}

bool Scanner::is_instance(const Positions& items) const {
  const auto is_right = [&](int place) { return faults_of(place, items).empty(); };
  return !items.empty() && std::ranges::all_of(std::views::iota(size_t{0}, group.ranks.size()), is_right);
}

void Scanner::rewind() {
  is_spent_ = false;
  strides_.resize(reference.slots.size());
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
    std::vector<Fault> faults = faults_of(place, ahead_);
    if (faults.empty()) continue;
    if (!passes_over) return false;
    // Later slots first, since moving one pushes those behind it in its queue.
    std::ranges::sort(faults, std::greater(), [](const Fault& fault) { return fault.node.slot; });
    for (int32_t moved = nothing; const auto& [node, floor] : faults) {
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

/// While the channels go on repeating what they had from the instance before up to `at`, and each rank's
/// steps only shift, more instances follow that need no check.
int64_t Scanner::count_copies() const {
  std::vector<std::optional<uint32_t>> shifts(group.ranks.size());
  const auto shifts_by = [&](int place, uint32_t steps) {
    return *(shifts[place] = shifts[place].value_or(steps)) == steps;
  };
  int64_t periods = is_plain ? 64 : 0;
  for (auto queue = queues.begin(); queue != queues.end() && periods > 1; ++queue) {
    const Slot& ends = reference.slots[queue->slots.back()];
    const uint32_t last = at[queue->slots.back()], stride = strides_[queue->slots.back()];
    const uint32_t sent = graph.items[last].send_step - graph.items[last - stride].send_step;
    const uint32_t received = graph.items[last].receive_step - graph.items[last - stride].receive_step;
    if (!shifts_by(ends.source, sent) || !shifts_by(ends.destination, received)) return 0;
    for (const int32_t slot : queue->slots)
      if (strides_[slot] != stride) return 0;
    uint32_t item = last + 1;
    for (const int64_t end = std::min<int64_t>(queue->channel->end, item + periods * stride); item < end;
         ++item) {
      const Item &earlier = graph.items[item - stride], &later = graph.items[item];
      if (later.send_step != earlier.send_step + sent ||
          later.receive_step != earlier.receive_step + received || later.line != earlier.line ||
          claims.is_free(item) != claims.is_free(item - stride))
        break;
    }
    periods = (item - last - 1) / stride;
  }
  return std::max<int64_t>(periods - 1, 0);  // an instance also depends on what follows it
}

[[gnu::flatten]] bool Scanner::finds_next() {
  if (copies_ > 0) {
    --copies_;
    std::ranges::transform(at, strides_, at.begin(), std::plus());
    return true;
  }
  constexpr uint32_t farthest = 4096;
  if (!reference.blocks.empty()) return false;
  for (const Queue& queue : queues) {
    uint32_t item = at[queue.slots.back()] + 1;
    const uint32_t end = item + std::min<uint32_t>(queue.channel->end - item, farthest + queue.slots.size());
    for (const int32_t slot : queue.slots) {
      while (item < end && (claims.line_of(item) != claims.line_of(at[slot]) || !fits(slot, item))) ++item;
      if (item == end) return false;
      strides_[slot] = item - std::exchange(at[slot], item);
      ++item;
    }
  }
  if (!is_instance(at)) return false;
  copies_ = count_copies();
  return true;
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

}  // namespace rankscope::patterns
