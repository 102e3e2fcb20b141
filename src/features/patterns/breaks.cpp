#include "features/patterns/breaks.hpp"

namespace rankscope::patterns {
namespace {

/// For each line, whether it sends next to nothing but the instances of variants that it repeats.
std::vector<bool> find_regular_lines(const Claims& claims) {
  constexpr int64_t fewest_repeats = 4;
  constexpr int64_t most_odd = 4;
  constexpr int64_t steady_per_odd = 8;
  struct Use {
    int64_t messages = 0;
    boost::container::small_vector<uint32_t, fewest_repeats> instances;  ///< the first few
  };
  const Matches& matches = claims.matches;
  std::map<std::pair<uint32_t, uint32_t>, Use> uses;  // by line and `Placed`
  auto last = uses.end();
  for (uint32_t item = 0; item < matches.owners.size(); ++item) {
    const InstanceId owner = matches.owners[item];
    const std::pair<uint32_t, uint32_t> key(claims.line_of(item),
                                            owner.exists() ? matches.instances[owner].placed : UINT32_MAX);
    if (last == uses.end() || last->first != key) last = uses.try_emplace(key).first;
    auto& [messages, instances] = last->second;
    ++messages;
    if (instances.size() < fewest_repeats && std::ranges::count(instances, owner) == 0)
      instances.push_back(owner);
  }
  std::vector<int64_t> steady(claims.graph.trace.sites.size()), odd(steady.size());
  for (const auto& [key, use] : uses)
    (use.instances.size() < fewest_repeats ? odd : steady)[key.first] += use.messages;
  std::set<std::pair<uint32_t, uint32_t>> broken;  // lines and instances
  for (const Break& fault : matches.breaks)
    if (fault.item.exists() && broken.emplace(claims.line_of(fault.item), fault.instance).second)
      ++odd[claims.line_of(fault.item)];
  std::vector<bool> is_regular;
  is_regular.reserve(odd.size());
  for (size_t line = 0; line < odd.size(); ++line)
    is_regular.push_back(odd[line] <= most_odd && steady_per_odd * odd[line] <= steady[line]);
  return is_regular;
}

/// An instance with a message from that one's line, just before or after it on its sender. A pattern of the
/// user's may name tags, so there the tag has to agree too.
InstanceId instance_beside(const Claims& claims, const Channel& channel, const Item& item) {
  const EventGraph& graph = claims.graph;
  const Column<OpId>& events = graph.events[channel.source];
  for (const int64_t step : {int64_t{item.send_step} - 1, int64_t{item.send_step} + 1}) {
    if (step < 0 || step >= std::ssize(events)) continue;
    const ItemId other = graph.item_of_op[channel.source][events[step]];
    if (!other.exists() || claims.is_free(other) || claims.line_of(other) != item.site) continue;
    const InstanceId owner = claims.matches.owners[other];
    if (claims.matches.placed[claims.matches.instances[owner].placed].pattern->is_builtin ||
        graph.envelope(graph.channel_of(other), graph.items[other]).tag == graph.envelope(channel, item).tag)
      return owner;
  }
  return {};
}

/// Several beside one instance are no faults, but something else that the line does.
void add_strays(Claims& claims, const std::vector<bool>& is_regular) {
  std::map<uint32_t, std::vector<Break>> strays;
  for (const Channel& channel : claims.graph.channels) {
    if (channel.is_collective()) continue;
    for (uint32_t item = channel.begin; item < channel.end; ++item) {
      if (!claims.is_free(item) || !is_regular[claims.line_of(item)]) continue;
      if (const InstanceId beside = instance_beside(claims, channel, claims.graph.items[item]);
          beside.exists())
        strays[beside].push_back(
            {Break::Kind::extra, beside, channel.source, channel.destination, -1, ItemId(item)});
    }
  }
  for (const auto& [id, breaks] : strays) {
    if (breaks.size() > 1) continue;
    claims.matches.breaks.push_back(breaks.front());
    claims.matches.owners[breaks.front().item] = InstanceId(id);
  }
}

/// A missing and an extra message of one rank and line are a misdirected one. Its receiver may still have
/// been in the instance before.
void pair_up(Claims& claims) {
  Matches& matches = claims.matches;
  const auto instance_of = [](const Break& fault) { return uint32_t{fault.instance}; };
  std::ranges::stable_sort(matches.breaks, {}, instance_of);
  for (Break& extra : matches.breaks) {
    if (extra.kind != Break::Kind::extra || extra.source < 0) continue;
    const auto end = std::ranges::upper_bound(matches.breaks, extra.instance + 1, {}, instance_of);
    const auto lost = std::find_if(
        std::ranges::lower_bound(matches.breaks, instance_of(extra), {}, instance_of), end,
        [&](const Break& one) {
          return one.kind == Break::Kind::missing && one.source == extra.source &&
                 one.destination != extra.destination &&
                 matches.instances[one.instance].placed == matches.instances[extra.instance].placed &&
                 (!one.item.exists() || claims.line_of(one.item) == claims.line_of(extra.item));
        });
    if (lost == end) continue;
    matches.owners[extra.item] = lost->instance;
    matches.instances[extra.instance].broken = false;
    *lost = {Break::Kind::misdirected, lost->instance,    lost->source,
             extra.destination,        lost->destination, std::exchange(extra.item, {})};
  }
  std::erase_if(matches.breaks,
                [](const Break& fault) { return fault.kind == Break::Kind::extra && !fault.item.exists(); });
  for (const Break& fault : matches.breaks) matches.instances[fault.instance].broken = true;
}

}  // namespace

bool settle_breaks(Claims& claims, size_t chosen, std::vector<bool>& may_break) {
  const Matches& matches = claims.matches;
  if (matches.breaks.empty() && !claims.has_free_messages()) return true;
  std::vector<bool> is_regular = find_regular_lines(claims);
  for (size_t line = 0; line < may_break.size(); ++line)
    may_break[line] = may_break[line] && is_regular[line];
  for (const Break& fault : matches.breaks)
    if (matches.instances[fault.instance].placed >= chosen && !may_break[claims.line_of(fault.item)])
      return false;
  add_strays(claims, may_break);
  pair_up(claims);
  return true;
}

}  // namespace rankscope::patterns
