// One trip's worth of a layout's messages, which grows or shrinks by single ones until it keeps the rules.
#pragma once

#include "base/statistics.hpp"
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
  Window(const Layout& layout, const Positions& model, InstanceId first_usable)
      : at(model.size()), layout_(layout) {
    const Claims& claims = layout.claims;
    std::map<int32_t, size_t> begun_by;  // a strand, by its first slot
    for (const Queue& queue : layout.queues) {
      std::map<uint32_t, size_t> by_line;
      for (const int32_t slot : queue.slots) {
        const auto [entry, is_new] =
            by_line.try_emplace(model[slot] == absent ? absent : claims.line_of(model[slot]), strands.size());
        if (is_new) {
          begun_by[slot] = strands.size();
          strands.push_back({queue.channel});
        }
        strands[entry->second].slots.push_back(slot);
      }
      for (uint32_t item = queue.channel->begin; item < queue.channel->end; ++item)
        if (const auto entry = by_line.find(by_line.contains(absent) ? absent : claims.line_of(item));
            entry != by_line.end() && claims.owners[item] >= first_usable && layout.is_in_queue(queue, item))
          strands[entry->second].items.push_back(item);
    }
    for (const std::vector<Node>& nodes : layout.reference.places) {
      auto& ends = ends_.emplace_back();
      for (const Node& node : nodes)
        if (begun_by.contains(node.slot)) ends.emplace_back(node, begun_by[node.slot]);
    }
  }

  void rewind() {
    std::vector<int64_t> trips(strands.size());
    std::ranges::transform(strands, trips.begin(),
                           [](const Strand& one) { return one.items.size() / one.slots.size(); });
    const int64_t usual = quantile(trips, 0.5);
    for (Strand& strand : strands) {
      strand.begin = 0;
      strand.end = strand.items.size();
      strand.surplus = strands.size() > 2 ? std::ssize(strand.items) - usual * std::ssize(strand.slots) : 0;
    }
  }

  /// Ends what is to be read before the instance that has this item. False unless all strands have that
  /// ahead.
  bool stop_at(uint32_t item) {
    const Claims& claims = layout_.claims;
    if (item == absent || claims.is_free(item)) return false;
    const auto is_own = [&](uint32_t other) {
      return other != absent && claims.owners[other] == claims.owners[item];
    };
    constexpr size_t farthest = 4096;
    std::vector<size_t> ends;
    for (const Strand& strand : strands) {
      const auto ahead =
          std::span(strand.items).subspan(strand.begin, std::min(farthest, strand.end - strand.begin));
      const auto own = std::ranges::find_if(ahead, is_own);
      if (own == ahead.end()) return false;
      ends.push_back(strand.begin + (own - ahead.begin()));
    }
    for (size_t index = 0; index < ends.size(); ++index) strands[index].end = ends[index];
    return true;
  }

  /// Finds a trip at the beginning or the end of what is still to be read. False if none is close.
  bool place(bool at_end) {
    at_end_ = at_end;
    missing_ = extra_ = 0;
    for (Strand& strand : strands) {
      strand.count = strand.slots.size();
      const size_t count = std::min(strand.count, strand.end - strand.begin);
      cut(strand, count, at_end ? 0 : count);
    }
    const auto is_close = [&] {
      return count_faults() <= most_faults(at.size(), 3) && missing_ < std::ssize(at);
    };
    for (bool has_changed = true; std::exchange(has_changed, false) && is_close();) {
      bool is_right = true;
      for (int place = 0; place < std::ssize(ends_) && is_close(); ++place) {
        if (count_wrongs(place) == 0) continue;
        is_right = false;
        has_changed |= improve(place);
      }
      // Many extra messages are something else that the lines do, such as a coarser level of the grid.
      if (is_right) return extra_ <= missing_ + 2;
    }
    return false;
  }

  /// How many messages the trip lacks, or how many it has too many, whichever is more.
  int64_t count_faults() const { return std::max(missing_, extra_); }
  /// The sender's steps between the strand's messages before and after the trip.
  Stretch around(const Strand& strand) const {
    const auto step_at = [&](size_t index, uint32_t otherwise) {
      return index < strand.items.size() && strand.items[index] != absent
                 ? layout_.graph.items[strand.items[index]].send_step
                 : otherwise;
    };
    return {step_at(strand.first - 1, 0), step_at(strand.first + strand.count, UINT32_MAX)};
  }

  /// Whether the item comes before the trip, on both its ranks.
  bool precedes(const Strand& strand, uint32_t item) const {
    const auto begin_on = [&](int place) {
      return layout_.share_of(place, at, [](const Node&, uint32_t) {}).stretch.first;
    };
    const Slot& slot = layout_.reference.slots[strand.slots.front()];
    return !at_end_ && slot.source != nothing &&
           layout_.graph.items[item].send_step < begin_on(slot.source) &&
           layout_.graph.items[item].receive_step < begin_on(slot.destination);
  }

  Positions at;
  std::vector<Strand> strands;

 private:
  void cut(Strand& strand, size_t count, size_t odd) {
    const size_t need = strand.slots.size();
    (strand.count < need ? missing_ : extra_) -= std::abs(static_cast<int64_t>(strand.count - need));
    (count < need ? missing_ : extra_) += std::abs(static_cast<int64_t>(count - need));
    std::tie(strand.first, strand.count, strand.odd) =
        std::tuple(at_end_ ? strand.end - count : strand.begin, count, odd);
    for (size_t index = 0; index < need; ++index) {
      const bool is_hole = index >= odd && index + count < odd + need;
      at[strand.slots[index]] =
          is_hole ? absent : strand.items[strand.first + (index < odd ? index : index + count - need)];
    }
  }

  /// Events that are out of order or do not suit, messages of other trips in between, and too wide a gap.
  int64_t count_wrongs(int place) const {
    int64_t wrongs = 0;
    Share share = layout_.share_of(place, at, [&](const Node&, uint32_t) { ++wrongs; });
    for (const auto& [node, index] : ends_[place]) {
      const Strand& strand = strands[index];
      for (const int32_t slot : strand.slots)
        wrongs += at[slot] != absent && !layout_.suits(slot, at[slot]) ? 1 : 0;
      for (const uint32_t extra : strand.extras())
        share.own += extra != absent && share.stretch.holds(layout_.step_of(place, node, extra)) ? 1 : 0;
      if (share.only_wildcards || strand.count == strand.end - strand.begin) continue;
      const uint32_t next = strand.items[at_end_ ? strand.first - 1 : strand.first + strand.count];
      if (next == absent) continue;
      const uint32_t step = layout_.step_of(place, node, next);
      if (at_end_ ? step < share.stretch.first : step > share.stretch.last) continue;
      // One call may complete the receives of several trips.
      const uint32_t last = at[strand.slots.back()];
      if (last == absent || strand.channel->is_collective() ||
          layout_.graph.items[last].receive_step != layout_.graph.items[next].receive_step)
        ++wrongs;
    }
    return wrongs +
           (!share.only_wildcards && share.stretch.length() > share.own + layout_.claims.gap ? 1 : 0);
  }

  int64_t count_wrongs_at_ends(const Strand& strand) const {
    const Slot& slot = layout_.reference.slots[strand.slots.front()];
    if (slot.source != nothing) return count_wrongs(slot.source) + count_wrongs(slot.destination);
    int64_t wrongs = 0;
    for (int place = 0; place < std::ssize(ends_); ++place) wrongs += count_wrongs(place);
    return wrongs;
  }

  /// Whether one of its messages in the trip follows the one before at once, though that is not usual.
  bool has_copy(const Strand& strand) const {
    const auto step_at = [&](size_t index) -> int64_t {
      return strand.items[index] == absent ? 0 : layout_.graph.items[strand.items[index]].send_step;
    };
    const int64_t usual = (step_at(strand.items.size() - 1) - step_at(0)) / std::ssize(strand.items);
    for (size_t index = std::max<size_t>(strand.first, 1); index < strand.first + strand.count; ++index)
      if (const int64_t apart = std::abs(step_at(index) - step_at(index - 1));
          apart <= 2 && 2 * apart < usual)
        return true;
    return false;
  }

  /// Makes the change to one of the place's strands that rights the most. Between two ranks, a lost message
  /// looks like an extra one the other way, so the totals decide, and then whether there is a copy.
  bool improve(int place) {
    std::tuple<int64_t, bool, int> best{0, false, 0};
    std::optional<std::array<size_t, 3>> chosen;
    for (const auto& [node, index] : ends_[place]) {
      Strand& strand = strands[index];
      const size_t need = strand.slots.size(), count_before = strand.count, odd_before = strand.odd;
      const int64_t wrongs = count_wrongs_at_ends(strand);
      for (size_t count = std::max<size_t>(count_before, 1) - 1;
           count <= std::min(strand.end - strand.begin, count_before + 1); ++count)
        for (size_t odd = 0; odd <= std::min(count, need); ++odd) {
          cut(strand, count, odd);
          const int64_t change = count_wrongs_at_ends(strand) - wrongs;
          const std::tuple cost = count > need
                                      ? std::tuple(change, strand.surplus <= 0, has_copy(strand) ? 0 : 2)
                                      : std::tuple(change, strand.surplus >= 0, 1);
          if (cost >= best) continue;
          best = cost;
          chosen = {index, count, odd};
        }
      cut(strand, count_before, odd_before);
    }
    if (chosen) cut(strands[(*chosen)[0]], (*chosen)[1], (*chosen)[2]);
    return chosen.has_value();
  }

  const Layout& layout_;
  std::vector<std::vector<std::pair<Node, size_t>>> ends_;  ///< of each place: a node and a strand for each
  bool at_end_ = false;
  int64_t missing_ = 0, extra_ = 0;
};

}  // namespace rankscope::patterns
