#include "features/patterns/joining.hpp"

namespace rankscope::patterns {
namespace {

bool is_known(const EventGraph& graph, uint32_t line) {
  return graph.trace.sites[graph.sites[line]].location != 0;
}

/// A line that does not reach all pairs is of no use alone either.
void bar(Contender& one, uint32_t line, bool even_alone = false) {
  one.barred.insert(line);
  const auto reaches = [&](const Channel* channel) { return one.claims.free_on(channel).contains(line); };
  if (!even_alone && std::ranges::all_of(one.channels, reaches)) return;
  one.shunned.resize(one.graph.sites.size());
  one.shunned[line] = true;
}

/// For each line that the variants of one pattern join to others and take too little of, how much they leave.
LineCounts left_over(const std::vector<Contender*>& family) {
  const Claims& claims = family.front()->claims;
  LineCounts taken, joined;
  for (const Contender* one : family)
    for (const auto& [lines, index] : one->found) {
      const Placed& placed = claims.placed[index];
      for (const auto& [line, each] : placed.lines) {
        taken[line] += each * (placed.count >= 3 ? placed.count + 1 : placed.count);  // one may be broken
        if (placed.count > 0 && count_lines(claims.graph, placed.lines) > 1) joined[line] = 0;
      }
    }
  LineCounts all = joined.empty() ? joined : free_around(*family.front());
  for (auto& [line, left] : joined) left = is_enough(taken[line], all[line]) ? 0 : all[line] - taken[line];
  return joined;
}

/// Whether a part of it, which has one `origin`, reaches all the pairs in one go, and so is an exchange by
/// itself.
template <class Origin>
bool holds_an_exchange(const Scanner& found, const Origin& origin) {
  const auto step_of = [&](const Node& node) { return found.graph.items[found.at[node.slot]].send_step; };
  return std::ranges::any_of(found.queues.front().slots, [&](int32_t first) {
    const auto is_own = [&](int32_t slot) { return origin(found.at[slot]) == origin(found.at[first]); };
    const auto is_reached = [&](const Queue& queue) { return std::ranges::any_of(queue.slots, is_own); };
    const auto is_filled = [&](const Queue& queue) { return std::ranges::all_of(queue.slots, is_own); };
    const auto is_in_one_go = [&](const std::vector<Node>& nodes) {
      Stretch own;
      for (const Node& node : nodes)
        if (node.kind == Node::Kind::send && is_own(node.slot)) own.add(step_of(node));
      return std::ranges::none_of(nodes, [&](const Node& node) {
        return node.kind == Node::Kind::send && !is_own(node.slot) && own.holds(step_of(node));
      });
    };
    return std::ranges::all_of(found.queues, is_reached) && !std::ranges::all_of(found.queues, is_filled) &&
           std::ranges::all_of(found.reference.places, is_in_one_go);
  });
}

/// Whether it uses a line on some of its pairs, but not on another that the line serves about as often.
bool splits_a_line(const Scanner& found) {
  const auto line_of = [&](int32_t slot) { return found.claims.line_of(found.at[slot]); };
  LineCounts busiest_used, busiest_unused;
  for (const Queue& queue : found.queues)
    for (const auto& [line, count] : found.claims.free_on(queue.channel)) {
      int64_t& busiest =
          (std::ranges::count(queue.slots, line, line_of) > 0 ? busiest_used : busiest_unused)[line];
      busiest = std::max(busiest, count);
    }
  return std::ranges::any_of(
      busiest_used, [&](const auto& entry) { return 2 * busiest_unused[entry.first] > entry.second; });
}

}  // namespace

LineCounts free_around(const Layout& layout) {
  const Group& group = layout.group;
  if (group.ranks.size() == 2) return layout.claims.free_on(channels_within(layout.graph, group));
  std::vector<const Channel*> channels;
  for (const int rank : group.ranks)
    for (const Channel& channel : layout.graph.channels_from(rank, group.communicator))
      channels.push_back(&channel);
  return layout.claims.free_on(channels);
}

int64_t count_lines(const EventGraph& graph, const LineCounts& lines) {
  return std::ranges::count_if(lines, [&](const auto& entry) { return is_known(graph, entry.first); });
}

bool bar_lines_ahead(Contender& one) {
  if (one.is_bound) {
    // Irregular traffic holds small patterns on a few of its ranks by chance.
    const Trace& trace = one.graph.trace;
    const CommId on = one.group.communicator;
    const bool is_subset =
        on.exists() && one.group.ranks.size() < trace.groups[trace.communicators[on].group].size();
    LineCounts all = free_around(one);
    for (const auto& [line, count] : one.claims.free_on(one.channels))
      if (is_known(one.graph, line) && !is_enough(count, all[line]))
        bar(one, line, is_subset && 4 * count < all[line]);
  }
  return std::ranges::all_of(one.queues, [&](const Queue& queue) {
    int64_t usable = 0;
    if (one.claims.is_open(queue.channel))
      for (const auto& [line, count] : one.claims.free_on(queue.channel))
        usable += one.shunned.empty() || !one.shunned[line] ? count : 0;
    return usable >= std::ssize(queue.slots);
  });
}

bool bar_lines(const std::vector<Contender*>& contenders) {
  std::map<std::pair<const Pattern*, const Group*>, std::vector<Contender*>> families;
  for (Contender* one : contenders)
    if (one->is_bound) families[{one->pattern, &one->group}].push_back(one);
  bool has_barred = false;
  for (const auto& [key, family] : families) {
    const LineCounts left = left_over(family);
    int64_t most = 0;
    for (const auto& [line, count] : left) most = std::max(most, count);
    for (const auto& [line, count] : left)
      for (Contender* one : family)
        if (2 * count >= std::max<int64_t>(most, 1)) bar(*one, line);
    has_barred |= most > 0;
  }
  return has_barred;
}

bool refuse_misjoined(Contender& one, const LineCounts& lines) {
  const EventGraph& graph = one.graph;
  const auto outer_call = [&](uint32_t item) {
    const FrameId caller = graph.trace.sites[graph.site_of(item)].callers;
    return caller.exists() ? graph.trace.frames[caller].parent : caller;
  };
  if (!one.is_bound || count_lines(graph, lines) < 2) return false;
  // The line to blame is a barred one, or else the one that has least.
  const auto intruder = std::ranges::min_element(lines, {}, [&](const auto& entry) {
    return std::pair(!one.barred.contains(entry.first), entry.second);
  });
  if (!one.barred.contains(intruder->first) && !splits_a_line(one) &&
      !holds_an_exchange(one, [&](uint32_t item) { return graph.site_of(item); }) &&
      !holds_an_exchange(one, outer_call))
    return false;
  --one.patience;
  for (int32_t slot = 0; slot < std::ssize(one.at); ++slot)
    if (one.claims.line_of(one.at[slot]) == intruder->first)
      one.reject(slot, one.patience < 0 ? one.queue_of(slot).channel->end : one.at[slot]);
  return true;
}

bool is_chance(const Contender& one, const Placed& placed) {
  const auto is_steady = [&](const auto& entry) { return one.claims.placed[entry.second].count > 3; };
  if (placed.count > 3 || !one.reference.blocks.empty()) return false;
  LineCounts all = one.claims.free_on(one.channels);
  const auto little = std::ranges::count_if(placed.lines, [&](const auto& entry) {
    return is_known(one.graph, entry.first) && 4 * placed.count * entry.second < all[entry.first];
  });
  return little >= (std::ranges::any_of(one.found, is_steady) ? std::ssize(placed.lines) : 1);
}

}  // namespace rankscope::patterns
