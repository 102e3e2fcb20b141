#include "features/patterns/scanner.hpp"

#include "base/parallel.hpp"

namespace rankscope::patterns {

Scanner::Scanner(Layout laid_out, uint32_t most_unrelated)
    : layout(std::move(laid_out)),
      gap(most_unrelated),
      first_(layout.reference.slots.size()),
      ahead_(first_.size()),
      is_unchecked_(layout.group.ranks.size()) {
  rewind();
  for (const Queue& queue : layout.queues) has_mixed_queues_ |= queue.channel->has_several_sites;
  for (const std::vector<Node>& nodes : layout.reference.places) {
    std::vector<Watch>& watches = watches_.emplace_back();
    for (const Node& node : nodes) {
      if (!layout.is_plain(node)) continue;
      const Queue& queue = layout.queue_of(node.slot);
      if (!queue.has_blocks && node.slot == queue.slots.front())
        watches.push_back({node, queue.channel->begin, queue.channel->end});
    }
    has_blocks_.push_back(static_cast<uint8_t>(std::ranges::any_of(
        nodes, [&](const Node& node) { return node.kind != Node::Kind::join && !layout.is_plain(node); })));
  }
}

bool Scanner::is_right(int place, const Positions& at, std::vector<int32_t>* faults) const {
  thread_local std::vector<uint32_t> scratch;
  if (const size_t needed = layout.reference.places[place].size() + 1; scratch.size() < needed)
    scratch.resize(needed);
  uint32_t* const values = scratch.data() + 1;  // so that `nothing` reads as step 0
  Stretch stretch;
  int32_t earliest = nothing;
  int64_t own = 0;
  bool only_wildcards = true;
  size_t index = 0;
  for (const Node& node : layout.reference.places[place]) {
    uint32_t value = std::max(values[node.after], values[node.also]);
    if (layout.is_plain(node)) {
      const Item& item = layout.graph.items[at[node.slot]];
      const uint32_t step = layout.step_of(place, node, at[node.slot]);
      if (step < value && faults == nullptr) return false;
      if (step < value) faults->push_back(node.slot);
      if (step < stretch.first) earliest = node.slot;
      stretch.add(value = step);
      own += item.batch;
      only_wildcards &= node.kind == Node::Kind::receive && (item.receive_forms & form::wildcard) != 0;
    }
    values[index++] = value;
  }
  if (faults != nullptr && !faults->empty()) return false;
  if (only_wildcards) return true;
  // The repetitions of a block are not known yet, so the gaps around it are checked with them.
  if (stretch.length() <= own + gap || has_blocks_[place] != 0)
    return stretch.length() <= 2 || !has_lookalike(place, at, stretch, earliest, faults);
  if (faults == nullptr) return false;
  for (const Node& node : layout.reference.places[place])
    if (layout.is_plain(node) && stretch.last - layout.step_of(place, node, at[node.slot]) >= own + gap)
      faults->push_back(node.slot);
  return false;
}

bool Scanner::is_lookalike(const Queue& queue, const Positions& at, uint32_t item) const {
  const Item& other = layout.graph.items[item];
  bool shares_line = false;
  for (const int32_t slot : queue.slots) {
    const Item& own = layout.graph.items[at[slot]];
    if (own.receive_step == other.receive_step) return false;
    shares_line |= own.site == other.site;
  }
  return shares_line && layout.claims.is_free(item) && layout.is_in_queue(queue, item);
}

bool Scanner::has_lookalike(int place, const Positions& at, Stretch stretch, int32_t earliest,
                            std::vector<int32_t>* faults) const {
  bool is_enclosed = false;
  for (const Watch& watch : watches_[place]) {
    const auto is_within = [&](uint32_t item) {
      const uint32_t step = layout.step_of(place, watch.node, item);
      return stretch.first <= step && step <= stretch.last;
    };
    const int32_t slot = watch.node.slot;
    for (uint32_t item = at[slot] + 1; item < watch.end && is_within(item); ++item) {
      if (!is_lookalike(layout.queue_of(slot), at, item)) continue;
      if (faults == nullptr) return true;
      faults->push_back(slot);
      break;
    }
    for (uint32_t item = at[slot]; !is_enclosed && item > watch.begin && is_within(item - 1); --item)
      is_enclosed = is_lookalike(layout.queue_of(slot), at, item - 1);
  }
  if (faults != nullptr && is_enclosed && faults->empty()) faults->push_back(earliest);
  return is_enclosed || (faults != nullptr && !faults->empty());
}

int Scanner::find_wrong_place(const Positions& at) const {
  constexpr int chunk = 256;
  const auto count = static_cast<int>(layout.group.ranks.size());
  const auto search_chunk = [&](size_t index) {
    const int first = static_cast<int>(index) * chunk;
    constexpr int ahead = 4;
    for (int place = first; place < std::min(count, first + chunk); ++place) {
      if (place + ahead < count)
        for (const Watch& watch : watches_[place + ahead])
          __builtin_prefetch(layout.graph.items.begin() + at[watch.node.slot]);
      if (!is_right(place, at)) return place;
    }
    return count;
  };
  const int wrong = count <= chunk
                        ? search_chunk(0)
                        : std::ranges::min(map_in_parallel((count + chunk - 1) / chunk, search_chunk));
  return wrong == count ? nothing : wrong;
}

bool Scanner::finds_next(const Positions& last) {
  constexpr uint32_t farthest = 4096;
  const Claims& claims = layout.claims;
  for (const Queue& queue : layout.queues) {
    const bool is_mixed = !last.empty() && queue.channel->has_several_sites;
    uint32_t item = last.empty() ? queue.channel->begin : last[queue.slots.back()] + 1;
    const uint32_t end = item + std::min<uint32_t>(queue.channel->end - item, farthest + queue.slots.size());
    for (const int32_t slot : queue.slots) {
      while (item < end &&
             (!layout.fits(slot, item) || (is_mixed && claims.line_of(item) != claims.line_of(last[slot]))))
        ++item;
      if (item == end) return false;
      first_[slot] = item++;
    }
  }
  found_ = &first_;
  return find_wrong_place(first_) == nothing;
}

bool Scanner::move(int32_t slot, uint32_t start, Positions& at) const {
  const Queue& queue = layout.queue_of(slot);
  for (auto next = std::ranges::lower_bound(queue.slots, slot); next != queue.slots.end(); ++next) {
    at[*next] = layout.next_fit(*next, std::max(start, at[*next]));
    if (at[*next] == queue.channel->end) return false;
    start = at[*next] + 1;
  }
  return true;
}

void Scanner::mark_ends(int32_t slot) {
  const auto mark = [&](int place) {
    if (std::exchange(is_unchecked_[place], 1) == 0) unchecked_.push(place);
  };
  if (slot != nothing && layout.reference.slots[slot].source != nothing) {
    mark(layout.reference.slots[slot].source);
    mark(layout.reference.slots[slot].destination);
  } else {
    for (int place = 0; place < std::ssize(layout.group.ranks); ++place) mark(place);
  }
}

bool Scanner::finds_one() {
  for (const Queue& queue : layout.queues)
    is_spent_ = is_spent_ || (!queue.slots.empty() && !move(queue.slots.front(), 0, ahead_));
  if (is_spent_) return false;
  mark_ends(nothing);
  while (!unchecked_.empty()) {
    const int place = unchecked_.front();
    unchecked_.pop();
    is_unchecked_[place] = 0;
    faults_.clear();
    if (is_right(place, ahead_, &faults_)) continue;
    // Later slots first, since moving one pushes those behind it in its queue.
    std::ranges::sort(faults_, std::greater());
    faults_.erase(std::unique(faults_.begin(), faults_.end()), faults_.end());
    for (const int32_t slot : faults_) {
      is_spent_ = !move(slot, ahead_[slot] + 1, ahead_);
      if (is_spent_) return false;
      mark_ends(slot);
    }
  }
  found_ = &ahead_;
  return true;
}

void Scanner::rewind() {
  is_spent_ = false;
  for (const Queue& queue : layout.queues)
    for (const int32_t slot : queue.slots) ahead_[slot] = queue.channel->begin;
}

bool Scanner::is_instance(std::vector<uint32_t> items) const {
  if (!layout.reference.blocks.empty() || items.size() != ahead_.size()) return false;
  std::ranges::sort(items);
  Positions at(items.size());
  for (const Queue& queue : layout.queues) {
    auto item = std::ranges::lower_bound(items, queue.channel->begin);
    for (const int32_t slot : queue.slots) {
      if (item == items.end() || *item >= queue.channel->end || !layout.suits(slot, *item)) return false;
      at[slot] = *item++;
    }
  }
  return find_wrong_place(at) == nothing;
}

void Scanner::reject(int32_t slot, uint32_t item) { is_spent_ = is_spent_ || !move(slot, item + 1, ahead_); }

Time Scanner::last_send() const {
  Time last = 0;
  for (const Queue& queue : layout.queues)
    if (!queue.slots.empty())
      last = std::max(
          last, layout.graph.time_of(*queue.channel, layout.graph.items[positions()[queue.slots.back()]]));
  return last;
}

void Scanner::prefer_kin() {
  if (!has_mixed_queues_) return;
  Positions& at = *found_;
  const Column<Item>& items = layout.graph.items;
  thread_local std::vector<uint32_t> sites;
  sites.clear();
  const auto sharing = [&](uint32_t item) {
    return std::ranges::equal_range(sites, uint32_t{items[item].site}).size();
  };
  for (const Queue& queue : layout.queues) {
    if (queue.slots.empty() || queue.has_blocks || queue.channel->is_collective()) continue;
    for (const int32_t slot : queue.slots) {
      const uint32_t rival = at[slot] + 1;
      if (rival == queue.channel->end || items[rival].site == items[at[slot]].site) continue;
      if (sites.empty()) {
        for (const Queue& each : layout.queues)
          for (const int32_t other : each.slots) sites.push_back(items[at[other]].site);
        std::ranges::sort(sites);
      }
      if (sharing(rival) <= sharing(at[slot])) continue;
      Positions before;
      for (const int32_t other : queue.slots) before.push_back(at[other]);
      const Slot& ends = layout.reference.slots[slot];
      if (move(slot, rival, at) && is_right(ends.source, at) && is_right(ends.destination, at)) continue;
      for (size_t index = 0; index < before.size(); ++index) at[queue.slots[index]] = before[index];
    }
  }
}

}  // namespace rankscope::patterns
