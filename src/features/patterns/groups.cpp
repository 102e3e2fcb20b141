// The sets of ranks on which patterns are tried.
#include <array>
#include <boost/container/flat_set.hpp>
#include <set>

#include "base/parallel.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {
namespace {

enum class Trait : uint8_t { communicator, site, function, tag, bytes, count };
using Class = std::pair<Trait, int64_t>;
using Edges = std::vector<std::pair<int, int>>;

/// The classes of a channel's messages. Past a few, tags and sizes are counters or data, and tell nothing.
std::vector<Class> classes_of(const EventGraph& graph, const Channel& channel,
                              std::span<const InstanceId> owners) {
  constexpr size_t most_sites = 64, most_values = 8;
  constexpr uint32_t looked_at = 256;
  int64_t count = 0;
  boost::container::flat_set<int64_t> sites, tags, sizes;
  for (uint32_t index = channel.begin; index < channel.end; ++index) {
    if (!owners.empty() && owners[index].exists()) continue;
    const int64_t site = graph.site_of(index);
    if (sites.size() < most_sites && !sites.contains(site)) sites.insert(site);
    if (++count > looked_at) continue;
    if (tags.size() < most_values) tags.insert(graph.envelope(channel, index).tag);
    if (sizes.size() < most_values) sizes.insert(graph.envelope(channel, index).bytes);
  }
  std::vector<Class> classes = {{Trait::communicator, 0}, {Trait::count, count}};
  for (const int64_t site : sites) {
    const std::string& function = graph.trace.location_of(SiteId(site)).caller;
    classes.insert(classes.end(),
                   {{Trait::site, site}, {Trait::function, std::hash<std::string>()(function)}});
  }
  for (const int64_t tag : tags) classes.emplace_back(Trait::tag, tag);
  for (const int64_t bytes : sizes) classes.emplace_back(Trait::bytes, bytes);
  return classes;
}

/// The connected sets of places in rising order, and also along their chain or circle if they form one.
std::vector<std::vector<int>> components(const Edges& edges) {
  std::unordered_map<int, std::set<int>> next;
  for (const auto& [a, b] : edges) {
    next[a].insert(b);
    next[b].insert(a);
  }
  const auto walk = [&](int start, std::set<int>& seen) {
    std::vector<int> order;
    for (std::vector<int> open{start}; !open.empty();) {
      const int place = open.back();
      open.pop_back();
      if (!seen.insert(place).second) continue;
      order.push_back(place);
      open.insert(open.end(), next[place].rbegin(), next[place].rend());
    }
    return order;
  };
  std::vector<std::vector<int>> found;
  for (std::set<int> seen; const auto& [a, b] : edges) {
    if (seen.contains(a)) continue;
    std::ranges::sort(found.emplace_back(walk(a, seen)));
    const auto [end, busiest] =
        std::ranges::minmax(found.back(), {}, [&](int place) { return next[place].size(); });
    if (std::set<int> passed; next[busiest].size() <= 2) found.push_back(walk(end, passed));
  }
  return found;
}

void add_groups(const EventGraph& graph, CommId id, const std::vector<const Channel*>& channels,
                std::span<const InstanceId> owners, std::vector<Group>& groups) {
  std::vector<int> members;
  if (id.exists() && !graph.trace.communicators[id].is_inter())
    members = graph.trace.groups[graph.trace.communicators[id].group];
  if (members.size() > 1 && std::ranges::min(members) >= 0) groups.push_back({id, members});
  // Ranks that the communicator does not list come after those that it does.
  const auto size = static_cast<int>(members.size());
  std::unordered_map<int, int> places;
  for (int place = 0; place < size; ++place) places[members[place]] = place;
  const auto place_of = [&](int rank) { return places.try_emplace(rank, size + rank).first->second; };
  const auto add = [&](std::vector<int> some) {
    for (int& place : some) place = place < size ? members[place] : place - size;
    groups.push_back({id, std::move(some)});
  };

  const auto classes = map_in_parallel(
      channels.size(), [&](size_t index) { return classes_of(graph, *channels[index], owners); });
  std::map<Class, Edges> by_class;
  for (size_t index = 0; index < channels.size(); ++index) {
    const auto [a, b] =
        std::minmax({place_of(channels[index]->source), place_of(channels[index]->destination)});
    add({a, b});
    for (const Class& each : classes[index]) by_class[each].emplace_back(a, b);
  }
  std::set<Edges> distinct;
  for (auto& [each, edges] : by_class)
    if (edges.size() > 1) distinct.insert(std::move(edges));
  for (const Edges& edges : distinct) std::ranges::for_each(components(edges), add);
}

}  // namespace

std::vector<Group> find_groups(const EventGraph& graph, std::span<const InstanceId> owners) {
  const auto is_open = [&](const Channel& channel) {
    return owners.empty() ||
           !std::ranges::all_of(owners.subspan(channel.begin, channel.size()), &InstanceId::exists);
  };
  std::map<uint32_t, std::vector<const Channel*>> by_communicator;
  for (const Channel& channel : graph.channels)
    if (channel.source != channel.destination && is_open(channel))
      by_communicator[channel.communicator].push_back(&channel);
  std::vector<Group> groups;
  for (const auto& [id, channels] : by_communicator) add_groups(graph, CommId(id), channels, owners, groups);

  // A pattern may consist of collectives alone.
  std::set<std::vector<int>> known;
  for (const Group& group : groups) known.insert(group.ranks);
  for (const Channel& channel : graph.channels)
    if (channel.members.size() > 1 && !known.contains(channel.members))
      groups.push_back({CommId(0), channel.members});

  std::ranges::sort(groups, {}, &Group::precedence);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  return groups;
}

std::vector<Group> find_circles(const EventGraph& graph, std::span<const InstanceId> owners) {
  constexpr size_t most_circles = 64;
  // By communicator, line and the collective before: where each rank first sends.
  std::map<std::array<uint32_t, 3>, std::map<int, int>> rounds;
  for (int rank = 0; rank < std::ssize(graph.trace.ranks); ++rank) {
    ItemId collective;
    for (const OpId event : graph.events_of(rank)) {
      const ItemId item = graph.item_of(rank, event);
      if (!item.exists() || owners[item].exists()) continue;
      if (const Channel& channel = graph.channel_of(item); channel.is_collective())
        collective = item;
      else if (channel.source == rank && channel.communicator.exists())
        rounds[{channel.communicator, graph.site_of(item), collective}].emplace(rank, channel.destination);
    }
  }
  std::set<Group> circles;
  for (const auto& [key, next] : rounds) {
    const size_t size = graph.trace.groups[graph.trace.communicators[key[0]].group].size();
    Group circle{CommId(key[0]), {next.begin()->first}};
    while (circle.ranks.size() <= size && next.contains(circle.ranks.back()) &&
           (circle.ranks.size() == 1 || circle.ranks.back() != circle.ranks.front()))
      circle.ranks.push_back(next.at(circle.ranks.back()));
    if (size < 3 || circle.ranks.size() != size + 1 || circle.ranks.back() != circle.ranks.front()) continue;
    circle.ranks.pop_back();
    if (circle.ranks[1] > circle.ranks.back()) std::reverse(circle.ranks.begin() + 1, circle.ranks.end());
    if (circles.size() < most_circles) circles.insert(std::move(circle));
  }
  return {circles.begin(), circles.end()};
}

std::vector<const Channel*> channels_within(const EventGraph& graph, const Group& group) {
  std::vector<int> sorted = group.ranks;
  std::ranges::sort(sorted);
  std::vector<const Channel*> found;
  for (const int rank : sorted) {
    const auto from = graph.channels_from(rank, group.communicator);
    if (from.size() > sorted.size()) {
      for (const int other : sorted)
        for (const bool is_one_sided : {false, true})
          if (const Channel* one = graph.channel(rank, other, group.communicator, is_one_sided))
            found.push_back(one);
    } else {
      for (const Channel& one : from)
        if (std::ranges::binary_search(sorted, one.destination)) found.push_back(&one);
    }
  }
  return found;
}

}  // namespace rankscope::patterns
