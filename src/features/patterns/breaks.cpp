// Which of the messages that are missing or left over count as breaks.
#include "features/patterns/sweep.hpp"

namespace rankscope::patterns {
namespace {

/// For each line, whether it sends next to nothing but whole instances.
std::vector<bool> find_regular_lines(const Claims& claims) {
  constexpr int64_t most_odd = 4, steady_per_odd = 8;
  LineCounts odd = claims.free_on(claims.all_channels), steady;
  for (const Placed& placed : claims.placed)
    for (const auto& [line, each] : placed.lines)
      (placed.count > 3 ? steady : odd)[line] += each * placed.count;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Break>> broken;  // by line and instance
  for (const Break& fault : claims.breaks)
    if (fault.item.exists()) broken[{claims.line_of(fault.item), fault.instance}].push_back(fault);
  for (const auto& [place, faults] : broken) {
    // One rank's lapse counts once. Ranks that leave messages out apart from each other mean to.
    const auto spares = [&faults = faults](int rank) {
      return std::ranges::any_of(faults, [&](const Break& one) {
        return one.kind == Break::Kind::missing && one.source != rank && one.destination != rank;
      });
    };
    odd[place.first] += spares(faults[0].source) && spares(faults[0].destination) ? std::ssize(faults) : 1;
  }
  std::vector<bool> is_regular(claims.graph.sites.size());
  for (const auto& [line, count] : steady)
    is_regular[line] = odd[line] <= most_odd && steady_per_odd * odd[line] <= count;
  return is_regular;
}

/// An instance with a message from that one's line, just before or after it on its sender. A pattern of the
/// user's may name tags, so there the tag has to agree too.
InstanceId instance_beside(const Claims& claims, const Channel& channel, uint32_t item) {
  const EventGraph& graph = claims.graph;
  for (const uint32_t step : {graph.items[item].send_step - 1, graph.items[item].send_step + 1}) {
    const ItemId other = graph.item_at(channel.source, step);
    if (!other.exists() || claims.is_free(other) || claims.line_of(other) != claims.line_of(item)) continue;
    if (claims.placed[claims.instances[claims.owners[other]].placed].pattern->is_builtin ||
        graph.envelope(graph.channel_of(other), other).tag == graph.envelope(channel, item).tag)
      return claims.owners[other];
  }
  return {};
}

/// Several beside one instance are no faults, but something else that the line does.
void add_strays(Claims& claims, const std::vector<bool>& is_regular) {
  std::map<InstanceId, std::vector<Break>> strays;
  for (const Channel& channel : claims.graph.channels)
    for (uint32_t item = channel.begin;
         item < channel.end && !channel.is_collective() && claims.is_open(&channel); ++item) {
      if (!claims.is_free(item) || !is_regular[claims.line_of(item)]) continue;
      if (const InstanceId beside = instance_beside(claims, channel, item); beside.exists())
        strays[beside].push_back(
            {Break::Kind::extra, beside, channel.source, channel.destination, -1, ItemId(item)});
    }
  for (const auto& [id, breaks] : strays) {
    if (breaks.size() > 1) continue;
    claims.breaks.push_back(breaks.front());
    claims.owners[breaks.front().item] = id;
  }
}

}  // namespace

std::vector<uint32_t> find_strays(const Claims& claims, CommId communicator, int source, uint32_t line,
                                  size_t most) {
  std::vector<uint32_t> strays;
  for (const Channel& channel : claims.graph.channels_from(source, communicator)) {
    const auto free = claims.free_on(&channel).find(line);
    if (free == claims.free_on(&channel).end() || std::cmp_greater(free->second, most)) continue;
    for (uint32_t item = channel.begin; item < channel.end; ++item)
      if (claims.is_free(item) && claims.line_of(item) == line) strays.push_back(item);
  }
  return strays;
}

void pair_up(Claims& claims, size_t first) {
  const EventGraph& graph = claims.graph;
  struct Faults {
    std::vector<Break*> missing;
    std::map<uint32_t, uint32_t> sent;  ///< extra and stray items, by their steps
  };
  std::map<std::tuple<CommId, int, uint32_t>, Faults> by_sender;
  for (Break& fault : std::span(claims.breaks).subspan(first)) {
    if (fault.source < 0 || claims.instances[fault.instance].placed == Claims::gone) continue;
    const ItemId like = fault.item.exists() ? fault.item : claims.instances[fault.instance].first;
    Faults& faults = by_sender[{graph.channel_of(like).communicator, fault.source, claims.line_of(like)}];
    if (fault.kind == Break::Kind::missing) faults.missing.push_back(&fault);
    if (fault.kind == Break::Kind::extra) faults.sent[graph.items[like].send_step] = like;
  }
  std::set<uint32_t> misdirected;
  std::set<const Channel*> changed;
  for (auto& [sender, faults] : by_sender) {
    const auto [communicator, source, line] = sender;
    for (const uint32_t item : find_strays(claims, communicator, source, line, faults.missing.size()))
      faults.sent[graph.items[item].send_step] = item;
    for (Break* lost : faults.missing) {
      const auto sent = faults.sent.lower_bound(lost->when.first);
      if (sent == faults.sent.end() || !lost->when.holds(sent->first)) continue;
      const Channel& channel = graph.channel_of(sent->second);
      if (channel.destination == lost->destination) continue;
      *lost = {Break::Kind::misdirected, lost->instance,    source,
               channel.destination,      lost->destination, ItemId(sent->second)};
      claims.owners[lost->item] = lost->instance;
      misdirected.insert(lost->item);
      changed.insert(&channel);
      faults.sent.erase(sent);
    }
  }
  if (misdirected.empty()) return;
  claims.recount({changed.begin(), changed.end()});
  std::erase_if(claims.breaks, [&](const Break& fault) {
    return fault.kind == Break::Kind::extra && misdirected.contains(fault.item);
  });
}

void settle_breaks(Claims& claims, size_t chosen) {
  const auto placed_of = [&](const Break& fault) { return claims.instances[fault.instance].placed; };
  std::erase_if(claims.breaks, [&](const Break& fault) { return placed_of(fault) == Claims::gone; });
  pair_up(claims, 0);
  const std::vector<bool> is_regular = find_regular_lines(claims);
  std::set<uint32_t> irregular;
  const auto withdraw = [&](const Break& fault) {
    const uint32_t index = placed_of(fault);
    if (index == Claims::gone || claims.placed[index].owns_lines || is_regular[claims.line_of(fault.item)])
      return false;
    if (index >= chosen) irregular.insert(index);
    if (fault.kind == Break::Kind::extra) claims.owners[fault.item] = {};
    if (fault.kind != Break::Kind::extra) claims.give_up(fault.instance);
    return true;
  };
  if (std::erase_if(claims.breaks, withdraw) > 0)
    claims.give_up(irregular, InstanceId(0), claims.all_channels);
  add_strays(claims, is_regular);
}

}  // namespace rankscope::patterns
