#include "features/patterns/window.hpp"

#include <ranges>

namespace rankscope::patterns {

void Window::set(size_t queue, size_t count, size_t odd) {
  const Strand& strand = strands_[queue];
  const std::vector<int32_t>& slots = layout_.queues[queue].slots;
  cuts[queue] = {at_end_ ? strand.end - count : strand.begin, count, odd};
  for (size_t index = 0; index < slots.size(); ++index) {
    const bool is_hole = index >= odd && index + count < odd + slots.size();
    const size_t nth = index < odd ? index : index + count - slots.size();
    at[slots[index]] = is_hole ? absent : strand.items[cuts[queue].first + nth];
  }
}

/// Events that are out of order or do not suit, messages of other trips in between, and too wide a gap.
int64_t Window::count_wrongs(int place) const {
  const std::vector<Node>& nodes = layout_.reference.places[place];
  const auto occurs = [&](const Node& node, uint32_t item) {
    return item != absent && (node.kind == Node::Kind::send || !is_astray(layout_.queue_of(node.slot), item));
  };
  steps_.assign(nodes.size() + 1, 0);
  Stretch stretch;
  int64_t wrongs = 0, own = 0;
  bool only_wildcards = true;
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    uint32_t& step = steps_[index + 1] = std::max(steps_[node.after + 1], steps_[node.also + 1]);
    if (node.kind == Node::Kind::join || !occurs(node, at[node.slot])) continue;
    const Item& item = layout_.graph.items[at[node.slot]];
    const uint32_t earliest = std::exchange(step, layout_.step_of(place, node, at[node.slot]));
    if (step < earliest) ++wrongs;
    if (!is_astray(layout_.queue_of(node.slot), at[node.slot]) && !layout_.suits(node.slot, at[node.slot]))
      ++wrongs;
    stretch.add(step);
    own += item.batch;
    only_wildcards &= node.kind == Node::Kind::receive && (item.receive_forms & form::wildcard) != 0;
  }
  if (only_wildcards) return wrongs;
  for (const Node& node : nodes) {
    if (node.kind == Node::Kind::join || layout_.queue_of(node.slot).slots.front() != node.slot) continue;
    const Strand& strand = strands_[layout_.queue_index[node.slot]];
    const Cut& cut = cuts[layout_.queue_index[node.slot]];
    own +=
        std::max<int64_t>(0, static_cast<int64_t>(cut.count) - std::ssize(layout_.queue_of(node.slot).slots));
    if (cut.count == strand.end - strand.begin) continue;
    const uint32_t next = strand.items[at_end_ ? cut.first - 1 : cut.first + cut.count];
    if (!occurs(node, next)) continue;
    const uint32_t step = layout_.step_of(place, node, next);
    if (stretch.empty() || (at_end_ ? step < stretch.first : step > stretch.last)) continue;
    // One call may complete the receives of several trips.
    const uint32_t last = at[layout_.queue_of(node.slot).slots.back()];
    if (last == absent || layout_.graph.items[last].receive_step != layout_.graph.items[next].receive_step)
      ++wrongs;
  }
  return wrongs + (stretch.length() > own + gap_ ? 1 : 0);
}

int64_t Window::count_wrongs_at_ends(size_t queue) const {
  const Slot& slot = layout_.reference.slots[layout_.queues[queue].slots.front()];
  if (slot.source != nothing) return count_wrongs(slot.source) + count_wrongs(slot.destination);
  int64_t wrongs = 0;
  for (int place = 0; place < std::ssize(layout_.group.ranks); ++place) wrongs += count_wrongs(place);
  return wrongs;
}

/// Whether its line sends this message and a neighbour in under half the time, in events, that it takes for
/// the next.
bool Window::is_copy(size_t queue, size_t index) const {
  constexpr int64_t reach = 32;
  const std::vector<uint32_t>& items = strands_[queue].items;
  const Item& own = layout_.graph.items[items[index]];
  int64_t nearest = INT32_MAX, farthest = 0;
  for (const int64_t side : {-1, 1}) {
    int64_t last = own.send_step;
    for (int64_t distance = 1, seen = 0; distance <= reach && seen < 2; ++distance) {
      const int64_t other = static_cast<int64_t>(index) + side * distance;
      if (other < 0 || other >= std::ssize(items)) break;
      const Item& item = layout_.graph.items[items[other]];
      if (item.site != own.site) continue;
      const int64_t apart = std::abs(item.send_step - std::exchange(last, item.send_step));
      if (seen++ == 0) nearest = std::min(nearest, apart);
      farthest = std::max(farthest, apart);
    }
  }
  return nearest <= 2 && 2 * nearest < farthest;
}

/// Makes the change to one of the place's queues that rights the most. Between two ranks, a lost message
/// looks like an extra one the other way, so the totals decide, and then whether there is a copy.
bool Window::improve(int place) {
  std::tuple<int64_t, bool, int> best{0, false, 0};
  std::optional<std::pair<size_t, Cut>> chosen;
  for (const Node& node : layout_.reference.places[place]) {
    if (node.kind == Node::Kind::join || layout_.queue_of(node.slot).slots.front() != node.slot) continue;
    const size_t queue = layout_.queue_index[node.slot];
    const Strand& strand = strands_[queue];
    const size_t need = layout_.queues[queue].slots.size();
    const Cut before = cuts[queue];
    const int64_t wrongs = count_wrongs_at_ends(queue);
    const size_t most = std::min(strand.end - strand.begin, std::max(need, before.count) + 1);
    for (size_t count = std::max<size_t>(before.count, 1) - 1; count <= std::min(most, before.count + 1);
         ++count)
      for (size_t odd = 0; odd <= std::min(count, need); ++odd) {
        set(queue, count, odd);
        const bool is_extra = count > need;
        const auto indexes = std::views::iota(cuts[queue].first, cuts[queue].first + count);
        const bool has_copy =
            is_extra && std::ranges::any_of(indexes, [&](size_t index) { return is_copy(queue, index); });
        const std::tuple cost(count_wrongs_at_ends(queue) - wrongs,
                              is_extra ? strand.surplus <= 0 : strand.surplus >= 0,
                              !is_extra  ? 1
                              : has_copy ? 0
                                         : 2);
        if (cost >= best) continue;
        best = cost;
        chosen = {queue, cuts[queue]};
      }
    set(queue, before.count, before.odd);
  }
  if (chosen) set(chosen->first, chosen->second.count, chosen->second.odd);
  return chosen.has_value();
}

bool Window::place(bool at_end, int64_t most) {
  at_end_ = at_end;
  for (size_t queue = 0; queue < cuts.size(); ++queue) {
    const size_t count =
        std::min(layout_.queues[queue].slots.size(), strands_[queue].end - strands_[queue].begin);
    set(queue, count, at_end ? 0 : count);
  }
  const auto is_close = [&] {
    int64_t missing = 0, extra = 0;
    for (size_t queue = 0; queue < cuts.size(); ++queue) {
      const int64_t over = static_cast<int64_t>(cuts[queue].count) - std::ssize(layout_.queues[queue].slots);
      (over < 0 ? missing : extra) += std::abs(over);
    }
    return std::max(missing, extra) <= most && missing < layout_.plain_slots;
  };
  for (bool has_changed = true; is_close();) {
    if (!std::exchange(has_changed, false)) return false;
    bool is_right = true;
    for (int place = 0; place < std::ssize(layout_.group.ranks); ++place) {
      if (count_wrongs(place) == 0) continue;
      is_right = false;
      if (!improve(place)) continue;
      has_changed = true;
      if (!is_close()) return false;
    }
    if (is_right) return true;
  }
  return false;
}

}  // namespace rankscope::patterns
