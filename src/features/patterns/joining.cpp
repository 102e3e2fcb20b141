#include "features/patterns/joining.hpp"

namespace rankscope::patterns {
namespace {

/// A pattern has to take three quarters of what a line sends.
bool is_enough(int64_t taken, int64_t all) { return 4 * taken >= 3 * all; }

bool is_known(const EventGraph& graph, uint32_t line) { return graph.trace.sites[line].location != 0; }

/// Those on which the group's ranks send. Of a pair only its own, since a line may serve each pair in turn.
std::vector<const Channel*> channels_around(const EventGraph& graph, const Group& group) {
  if (group.ranks.size() == 2) return channels_within(graph, group);
  std::vector<const Channel*> channels;
  for (const int rank : group.ranks)
    for (const Channel& channel : graph.channels_from(rank, group.communicator)) channels.push_back(&channel);
  return channels;
}

/// A line that does not reach all pairs is of no use alone either.
void bar(Contender& one, uint32_t line, bool even_alone = false) {
  Layout& layout = one.scanner->layout;
  one.barred.insert(line);
  if (!even_alone && std::ranges::all_of(layout.queues, [&](const Queue& queue) {
        return layout.claims.free[layout.graph.index_of(*queue.channel)].contains(line);
      }))
    return;
  layout.shunned.resize(layout.graph.trace.sites.size());
  layout.shunned[line] = true;
}

/// For each line that the variants of one pattern join to others and take too little of, how much they leave.
LineCounts left_over(const std::vector<Contender*>& family) {
  const Layout& layout = family.front()->scanner->layout;
  const Claims& claims = layout.claims;
  LineCounts all;
  for (const Contender* one : family)
    for (const Trip& trip : one->trips)
      if (count_lines(claims.graph, trip.items) > 1)
        for (const uint32_t item : trip.items) all.try_emplace(claims.line_of(item));
  if (all.empty()) return {};
  const Sources sources(claims.graph, {family.begin(), family.end()});
  for (const Channel* channel : channels_around(claims.graph, layout.group))
    for (uint32_t item = channel->begin; item < channel->end; ++item)
      if (const auto entry = all.find(claims.line_of(item));
          entry != all.end() && is_unsettled(claims, item) && sources.has(*channel, item))
        ++entry->second;
  int64_t trips = 0;
  for (const Contender* one : family) trips += std::ssize(one->trips);
  LineCounts left;
  for (const auto& [line, count] : all) {
    const int64_t taken = sources.lines.at(line);
    const int64_t broken = trips >= 3 ? taken / trips : 0;  // what one more trip may yet add
    if (!is_enough(taken + broken, count)) left[line] = count - taken;
  }
  return left;
}

/// Whether one of its lines reaches all the pairs in one go, and so is an exchange by itself.
bool holds_an_exchange(const Layout& layout, const Positions& at) {
  const auto item_of = [&](int32_t slot) -> const Item& { return layout.graph.items[at[slot]]; };
  return std::ranges::any_of(layout.queues.front().slots, [&](int32_t first) {
    const auto is_own = [&](int32_t slot) { return item_of(slot).site == item_of(first).site; };
    const auto has_line = [&](const Queue& queue) { return std::ranges::any_of(queue.slots, is_own); };
    const auto is_in_one_go = [&](const std::vector<Node>& nodes) {
      Stretch own;
      for (const Node& node : nodes)
        if (node.kind == Node::Kind::send && is_own(node.slot)) own.add(item_of(node.slot).send_step);
      return std::ranges::none_of(nodes, [&](const Node& node) {
        return node.kind == Node::Kind::send && !is_own(node.slot) &&
               own.first < item_of(node.slot).send_step && item_of(node.slot).send_step < own.last;
      });
    };
    return std::ranges::all_of(layout.queues, has_line) &&
           std::ranges::all_of(layout.reference.places, is_in_one_go);
  });
}

/// Whether it uses a line on some of its pairs, but not on another that the line serves about as often.
bool splits_a_line(const Layout& layout, const Positions& at) {
  LineCounts busiest_used, busiest_unused;
  for (const Queue& queue : layout.queues)
    for (const auto& [line, count] : layout.claims.free[layout.graph.index_of(*queue.channel)]) {
      const bool is_used = std::ranges::count(queue.slots, line, [&](int32_t slot) {
                             return layout.claims.line_of(at[slot]);
                           }) > 0;
      int64_t& busiest = (is_used ? busiest_used : busiest_unused)[line];
      busiest = std::max(busiest, count);
    }
  return std::ranges::any_of(
      busiest_used, [&](const auto& entry) { return 2 * busiest_unused[entry.first] > entry.second; });
}

}  // namespace

Sources::Sources(const EventGraph& events, const std::vector<const Contender*>& contenders) : graph(events) {
  for (const Contender* one : contenders)
    for (const Trip& trip : one->trips)
      for (const uint32_t item : trip.items) ++lines[graph.items[item].site];
  if (lines.empty()) return;
  // The middle trip of the busiest is the least likely to be out of the ordinary.
  const std::vector<Trip>& trips =
      std::ranges::max(contenders, {}, [](const Contender* one) { return one->trips.size(); })->trips;
  std::set<int32_t> tags;
  for (const uint32_t item : trips[trips.size() / 2].items)
    tags.insert(graph.envelope(graph.channel_of(item), graph.items[item]).tag);
  if (tags.size() == 1) tag = *tags.begin();
}

size_t count_lines(const EventGraph& graph, const std::vector<uint32_t>& items) {
  boost::container::small_vector<uint32_t, 3> seen;
  for (auto item = items.begin(); item != items.end() && seen.size() < 3; ++item)
    if (const SiteId line = graph.items[*item].site;
        std::ranges::count(seen, line) == 0 && is_known(graph, line))
      seen.push_back(line);
  return seen.size();
}

bool bar_lines_ahead(Contender& one) {
  const Layout& layout = one.scanner->layout;
  if (!layout.reference.blocks.empty()) return true;
  const auto free_on = [&](const Channel* channel) -> const LineCounts& {
    return layout.claims.free[layout.graph.index_of(*channel)];
  };
  LineCounts own, all;
  for (const Queue& queue : layout.queues)
    for (const auto& [line, count] : free_on(queue.channel)) own[line] += count;
  for (const Channel* channel : channels_around(layout.graph, layout.group))
    for (const auto& [line, count] : free_on(channel)) all[line] += count;
  // Irregular traffic holds small patterns on a few of its ranks by chance.
  const Trace& trace = layout.graph.trace;
  const CommId on = layout.group.communicator;
  const bool is_subset =
      on.exists() && layout.group.ranks.size() < trace.groups[trace.communicators[on].group].size();
  for (const auto& [line, count] : own)
    if (is_known(layout.graph, line) && !is_enough(count, all[line]))
      bar(one, line, is_subset && 4 * count < all[line]);
  return layout.shunned.empty() || std::ranges::all_of(layout.queues, [&](const Queue& queue) {
           return std::ranges::any_of(free_on(queue.channel),
                                      [&](const auto& entry) { return !layout.shunned[entry.first]; });
         });
}

bool bar_lines(const std::vector<Contender*>& contenders, bool all) {
  std::map<std::pair<const Pattern*, const Group*>, std::vector<Contender*>> families;
  for (Contender* one : contenders)
    if (one->pattern->is_builtin && one->scanner->layout.reference.blocks.empty())
      families[{one->pattern, &one->scanner->layout.group}].push_back(one);
  bool has_barred = false;
  for (const auto& [key, family] : families) {
    const LineCounts left = left_over(family);
    int64_t most = 0;
    for (const auto& [line, count] : left) most = std::max(most, count);
    for (const auto& [line, count] : left)
      for (Contender* one : family)
        if (all || 2 * count >= most) bar(*one, line);
    has_barred |= most > 0;
  }
  return has_barred;
}

bool takes_little(const Contender& one) {
  if (one.trips.empty() || one.trips.size() > 3) return false;
  const Layout& layout = one.scanner->layout;
  const Sources sources(layout.graph, {&one});
  LineCounts all;
  for (const Queue& queue : layout.queues)
    if (layout.claims.is_open(*queue.channel))
      for (const auto& [line, count] : layout.claims.free[layout.graph.index_of(*queue.channel)])
        all[line] += count;
  return std::ranges::any_of(sources.lines, [&](const auto& entry) {
    return is_known(layout.graph, entry.first) && 4 * entry.second < all[entry.first];
  });
}

bool joins_barred(const Contender& one, const std::vector<uint32_t>& items) {
  const EventGraph& graph = one.scanner->layout.graph;
  return !one.barred.empty() && count_lines(graph, items) > 1 &&
         std::ranges::any_of(items,
                             [&](uint32_t item) { return one.barred.contains(graph.items[item].site); });
}

bool refuse_misjoined(Contender& one) {
  Scanner& scanner = *one.scanner;
  const Positions& at = scanner.positions();
  const auto line_of = [&](uint32_t item) { return scanner.layout.claims.line_of(item); };
  if (!one.trips.empty() && std::ranges::equal(at, one.trips.back().items, {}, line_of, line_of))
    return false;
  if (count_lines(scanner.layout.graph, at) < 2) return false;
  const bool is_barred = joins_barred(one, at);
  if (!is_barred && !splits_a_line(scanner.layout, at) && !holds_an_exchange(scanner.layout, at))
    return false;
  LineCounts slots;
  for (const uint32_t item : at)
    if (!is_barred || one.barred.contains(line_of(item))) ++slots[line_of(item)];
  const uint32_t intruder = std::ranges::min_element(slots, {}, &LineCounts::value_type::second)->first;
  // A variant that finds little else would find these to the end of the trace.
  constexpr size_t patience = 64;
  const bool gives_up = ++one.refusals > patience + 4 * one.trips.size();
  const Positions found = at;
  for (int32_t slot = 0; slot < std::ssize(found); ++slot)
    if (line_of(found[slot]) == intruder)
      scanner.reject(slot, gives_up ? scanner.layout.queue_of(slot).channel->end : found[slot]);
  return true;
}

}  // namespace rankscope::patterns
