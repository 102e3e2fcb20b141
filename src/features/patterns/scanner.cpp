#include "features/patterns/scanner.hpp"

#include <atomic>
#include <queue>
#include <ranges>

#include "base/parallel.hpp"

namespace rankscope::patterns {
namespace {

/// Whether the test holds from 0 to count - 1. On a large group, the cores share the work.
template <class Test>
bool holds_for_all(size_t count, const Test& test) {
  if (count <= 256) return std::ranges::all_of(std::views::iota(size_t{0}, count), test);
  std::atomic<bool> holds = true;
  for_each_in_parallel(count, [&](size_t index) {
    if (holds && !test(index)) holds = false;
  });
  return holds;
}

}  // namespace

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

/// A lookalike after a slot's item moves that slot on, and one before it the place's earliest event.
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
    const auto meets_one = [&](int way) {
      for (uint32_t item = items[node.slot] + way;
           item - queue.channel->begin < queue.channel->size() && stretch.holds(step_of(place, node, item));
           item += way)
        if (is_lookalike(queue, items, item)) return true;
      return false;
    };
    if (meets_one(1)) faults.push_back({node});
    is_enclosed = is_enclosed || meets_one(-1);
  }
  if (is_enclosed && faults.empty()) faults.push_back({*earliest});
  return faults;
}

bool Scanner::is_instance(const Positions& items) const {
  return !items.empty() &&
         holds_for_all(group.ranks.size(), [&](int place) { return faults_of(place, items).empty(); });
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

[[gnu::flatten]] bool Scanner::finds_next() {
  constexpr uint32_t farthest = 4096;
  const auto moves_on = [&](size_t index) {
    const Queue& queue = queues[index];
    uint32_t item = at[queue.slots.back()] + 1;
    const uint32_t end = item + std::min<uint32_t>(queue.channel->end - item, farthest + queue.slots.size());
    for (const int32_t slot : queue.slots) {
      while (item < end && (claims.line_of(item) != claims.line_of(at[slot]) || !fits(slot, item))) ++item;
      if (item == end) return false;
      at[slot] = item++;
    }
    return true;
  };
  return reference.blocks.empty() && holds_for_all(queues.size(), moves_on) && is_instance(at);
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
      if (move(slot, rival, at) && faults_of(ends.source, at).empty() &&
          faults_of(ends.destination, at).empty())
        continue;
      for (size_t index = 0; index < before.size(); ++index) at[queue.slots[index]] = before[index];
    }
  }
}

}  // namespace rankscope::patterns
