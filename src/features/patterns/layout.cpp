#include "features/patterns/layout.hpp"

#include "base/gallop.hpp"
#include "base/parallel.hpp"

namespace rankscope::patterns {
namespace {

std::optional<int64_t> queue_label_of(const Slot& slot) {
  const Condition& condition = slot.condition;
  if (slot.source == nothing && condition.collective) return static_cast<int64_t>(*condition.collective);
  if (slot.source != nothing && condition.tag.low == condition.tag.high) return condition.tag.low;
  return std::nullopt;
}

/// Whether the call, or one that led to it, lies in that function or on that FILE:LINE. Folders and C++
/// namespaces may be left out.
bool is_at(const Trace& trace, SiteId site, std::string_view origin) {
  const auto is_named = [&](LocationId id) {
    const Location& location = trace.locations[id];
    const std::string function = "::" + location.caller.substr(0, location.caller.find('('));
    return location.caller == origin || function.ends_with("::" + std::string(origin)) ||
           ("/" + location.site().value_or("")).ends_with("/" + std::string(origin));
  };
  for (FrameId frame = trace.sites[site].callers; frame.exists(); frame = trace.frames[frame].parent)
    if (is_named(trace.frames[frame].location)) return true;
  return is_named(trace.sites[site].location);
}

}  // namespace

Claims::Claims(const EventGraph& events, uint32_t most_unrelated)
    : graph(events), gap(most_unrelated), free(graph.channels.size()) {
  owners.resize(graph.items.size());
  instances.reserve(graph.items.size() / 2);
  for (const Channel& channel : graph.channels) all_channels.push_back(&channel);
  recount(all_channels);
  for (const SiteId site : graph.sites)
    collectives.push_back(collective_named(graph.trace.function_of(site).name));
}

LineCounts Claims::free_on(const std::vector<const Channel*>& channels) const {
  LineCounts sums;
  for (const Channel* channel : channels)
    for (const auto& [line, count] : free_on(channel)) sums[line] += count;
  return sums;
}

InstanceId Claims::add_instance(uint32_t to, std::span<const uint32_t> items) {
  const InstanceId id(instances.size());
  instances.push_back({.placed = to, .first = ItemId(items.front())});
  for (const uint32_t item : items) owners[item] = id;
  ++placed[to].count;
  return id;
}

void Claims::give_up(const std::set<uint32_t>& some, InstanceId first,
                     const std::vector<const Channel*>& channels) {
  for (InstanceId id = first; id < instances.size() && !some.empty(); ++id)
    if (some.contains(instances[id].placed)) give_up(id);
  recount(channels);
}

void Claims::recount(const std::vector<const Channel*>& channels) {
  for_each_in_parallel(channels.size(), [&](size_t index) {
    LineCounts counts;
    for (uint32_t item = channels[index]->begin; item < channels[index]->end; ++item) {
      if (!is_free(item) && instances[owners[item]].placed == gone) owners[item] = {};
      if (is_free(item)) ++counts[line_of(item)];
    }
    free[graph.index_of(*channels[index])] = std::move(counts);
  });
}

Layout::Layout(const Claims& claimed, const Group& on, std::shared_ptr<const Built> variant)
    : claims(claimed), graph(claimed.graph), group(on), built(std::move(variant)) {
  const Channel* meetings = nullptr;
  if (reference.slots.back().source == nothing) {
    std::vector<int> sorted = group.ranks;
    std::ranges::sort(sorted);
    meetings = graph.collectives_of(sorted);
    for (const int rank : group.ranks)
      member_of_.push_back(static_cast<uint32_t>(std::ranges::lower_bound(sorted, rank) - sorted.begin()));
  }
  std::unordered_map<const Channel*, boost::container::small_vector<uint32_t, 1>> queues_on;
  for (int32_t index = 0; index < std::ssize(reference.slots); ++index) {
    const Slot& slot = reference.slots[index];
    const int source = slot.source == nothing ? -1 : group.ranks[slot.source];
    const int destination = slot.source == nothing ? -1 : group.ranks[slot.destination];
    const Channel* channel =
        source < 0 ? meetings
                   : graph.channel(source, destination, group.communicator, slot.condition.is_one_sided());
    if (channel == nullptr)
      channel = &absent_.try_emplace({source, destination}, Channel{source, destination}).first->second;
    const std::optional<int64_t> label = queue_label_of(slot);
    auto& siblings = queues_on[channel];
    if (siblings.empty() && channel->size() > 0) channels.push_back(channel);
    auto found = std::ranges::find(siblings, label, [&](uint32_t queue) { return queues[queue].label; });
    if (found == siblings.end()) {
      found = siblings.insert(found, static_cast<uint32_t>(queues.size()));
      queues.push_back({channel, label});
    }
    queue_index.push_back(*found);
    if (const std::string_view origin = slot.condition.origin; !origin.empty() && claims.is_open(channel))
      for (const auto& [line, count] : claims.free_on(channel))
        if (is_at(graph.trace, graph.sites[line], origin)) origins_.emplace(origin, line);
    if (slot.block == nothing) queues[*found].slots.push_back(index);
    queues[*found].has_blocks |= slot.block != nothing;
  }
  for (Queue& queue : queues) {
    if (queue.label) continue;
    for (const uint32_t sibling : queues_on[queue.channel])
      if (const auto label = queues[sibling].label) queue.other_labels.push_back(*label);
  }
  for (int32_t index = 0; index < std::ssize(reference.slots); ++index)
    is_choosy_.push_back(static_cast<uint8_t>(reference.slots[index].condition != Condition() ||
                                              !queue_of(index).other_labels.empty()));
  is_plain = member_of_.empty() && std::ranges::count(is_choosy_, 1) == 0;
}

void Layout::excuse(int place, const Positions& at, Share& share) const {
  share.only_wildcards = true;
  for (const Node& node : reference.places[place]) {
    if (node.kind == Node::Kind::join || at[node.slot] == absent) continue;
    const Channel& channel = *queue_of(node.slot).channel;
    const uint32_t item = at[node.slot];
    share.only_wildcards = share.only_wildcards && share.others == 0 && is_wildcard(node, item);
    if (channel.is_collective()) continue;
    const auto differs = [&](size_t other) {
      return graph.items[other].receive_step != graph.items[item].receive_step;
    };
    share.own += gallop(channel.end - item - 1, 0, [&](size_t nth) { return differs(item + 1 + nth); }) +
                 gallop(item - channel.begin, 0, [&](size_t nth) { return differs(item - 1 - nth); });
  }
}

bool Layout::move(int32_t slot, uint32_t start, Positions& at) const {
  const Queue& queue = queue_of(slot);
  for (auto next = std::ranges::lower_bound(queue.slots, slot); next != queue.slots.end(); ++next) {
    start = std::max(start, at[*next]);
    while (start < queue.channel->end && !fits(*next, start)) ++start;
    if (start >= queue.channel->end) return false;
    at[*next] = start++;
  }
  return true;
}

bool Layout::has_label(const Queue& queue, uint32_t item) const {
  const auto has = [&](int64_t label) {
    if (!queue.channel->is_collective()) return label == graph.envelope(*queue.channel, item).tag;
    const NamedCollective* named = claims.collectives[claims.line_of(item)];
    return named != nullptr && (label == static_cast<int64_t>(named->exchange) ||
                                label == static_cast<int64_t>(named->operation()));
  };
  return queue.label ? has(*queue.label) : std::ranges::none_of(queue.other_labels, has);
}

bool Layout::meets_condition(int32_t slot, uint32_t item) const {
  const Condition& condition = reference.slots[slot].condition;
  const Queue& queue = queue_of(slot);
  if (!condition.origin.empty() && !origins_.contains({condition.origin, claims.line_of(item)})) return false;
  const Envelope& envelope = graph.envelope(*queue.channel, item);
  return is_in_queue(queue, item) && condition.tag.holds(envelope.tag) &&
         condition.bytes.holds(envelope.bytes > 0 ? envelope.bytes : envelope.received) &&
         (condition.root < 0 || group.ranks[condition.root] == envelope.peer) &&
         has_forms(graph.op_of(*queue.channel, item), condition.send_forms) &&
         has_forms(graph.receive_of(*queue.channel, item), condition.receive_forms);
}

}  // namespace rankscope::patterns
