#include "features/patterns/breaks.hpp"

#include <map>
#include <set>

namespace rankscope::patterns {
namespace {

/// The free items of each queue between two whole instances.
using Remains = std::map<uint32_t, std::vector<uint32_t>>;

struct Leftovers {
  std::map<int64_t, Remains> by_instance_before;
  std::vector<ItemId> models;  ///< for each queue, an item of a whole instance
};

void collect_queue(const Layout& layout, uint32_t index, std::optional<uint32_t> placed,
                   Leftovers& leftovers) {
  const Queue& queue = layout.queues[index];
  const Matches& matches = layout.claims.matches;
  const auto is_own = [&](uint32_t item) {
    return placed && matches.owners[item].exists() &&
           matches.instances[matches.owners[item]].placed == *placed;
  };
  std::map<uint32_t, int64_t> uses;
  int64_t total = 0;
  for (uint32_t item = queue.channel->begin; item < queue.channel->end; ++item) {
    if (!is_own(item) || !layout.is_in_queue(queue, item)) continue;
    ++uses[layout.graph.items[item].site];
    if (total++ == 0) leftovers.models[index] = ItemId(item);
  }
  int64_t before = -1;
  for (uint32_t item = queue.channel->begin; item < queue.channel->end; ++item) {
    if (is_own(item)) before = matches.owners[item];
    if (!std::ranges::any_of(queue.slots, [&](int32_t slot) { return layout.fits(slot, item); })) continue;
    constexpr int64_t rarest = 50;  // a line that an instance or two took by chance does not count
    if (!placed || uses[layout.graph.items[item].site] * rarest >= total)
      leftovers.by_instance_before[before][index].push_back(item);
  }
}

/// Cuts what lies between two whole instances into broken ones.
class Cutter {
 public:
  Cutter(const Layout& layout, const Leftovers& leftovers, const Remains& remains, uint32_t gap)
      : layout_(layout), items_(layout.graph.items), models_(leftovers.models), gap_(gap) {
    rest_.resize(layout.queues.size());
    int64_t total = 0;
    for (const auto& [queue, items] : remains) {
      rest_[queue] = items;
      total += std::ssize(items);
    }
    rounds_ = (2 * total + layout.plain_slots) / (2 * layout.plain_slots);
  }

  void cut(std::vector<NearMiss>& misses) {
    for (; rounds_ > 0; --rounds_) {
      auto miss = next_round();
      if (!miss) return;
      if (!miss->breaks.empty()) misses.push_back(std::move(*miss));
    }
  }

 private:
  int64_t need(size_t queue) const { return std::ssize(layout_.queues[queue].slots); }
  int64_t surplus(size_t queue) const { return std::ssize(rest_[queue]) - rounds_ * need(queue); }

  /// For each rank, the step at which the round after this one begins, as the queues with no surplus tell.
  void find_next_round() {
    next_round_.clear();
    for (size_t queue = 0; queue < rest_.size(); ++queue) {
      const Channel& channel = *layout_.queues[queue].channel;
      if (surplus(queue) > 0 || std::ssize(rest_[queue]) <= need(queue) || channel.is_collective()) continue;
      const Item& item = items_[rest_[queue][need(queue)]];
      next_round_[channel.source].add(item.send_step);
      next_round_[channel.destination].add(item.receive_step);
    }
  }

  size_t count_in_round(size_t queue) {
    const Channel& channel = *layout_.queues[queue].channel;
    const auto is_late = [&](int64_t index) {
      const Item& item = items_[rest_[queue][index]];
      return item.send_step >= next_round_[channel.source].first ||
             item.receive_step >= next_round_[channel.destination].first;
    };
    int64_t count = std::min(need(queue) + std::max<int64_t>(0, surplus(queue)), std::ssize(rest_[queue]));
    const int64_t fewest = std::max<int64_t>(0, need(queue) + std::min<int64_t>(0, surplus(queue)));
    while (count > fewest && is_late(count - 1)) --count;
    return count;
  }

  std::optional<NearMiss> next_round() {
    find_next_round();
    NearMiss miss;
    std::map<int, Stretch> stretches;
    std::map<int, int64_t> events;
    int64_t missing = 0;
    for (size_t queue = 0; queue < rest_.size(); ++queue) {
      const Channel& channel = *layout_.queues[queue].channel;
      const std::span<const uint32_t> taken = rest_[queue].first(count_in_round(queue));
      rest_[queue] = rest_[queue].subspan(taken.size());
      for (const uint32_t item : taken) {
        miss.items.emplace_back(&channel, item);
        if (channel.is_collective()) continue;
        stretches[channel.source].add(items_[item].send_step);
        stretches[channel.destination].add(items_[item].receive_step);
        events[channel.source] += items_[item].batch;
        events[channel.destination] += items_[item].batch;
      }
      for (int64_t index = std::ssize(taken); index < need(queue); ++index, ++missing)
        miss.breaks.push_back(
            {Break::Kind::missing, {}, channel.source, channel.destination, -1, models_[queue]});
      for (int64_t index = need(queue); index < std::ssize(taken); ++index)
        miss.breaks.push_back(
            {Break::Kind::extra, {}, channel.source, channel.destination, -1, ItemId(taken[index])});
    }
    const int64_t allowed = most_faults(layout_.plain_slots);
    if (std::max(missing, std::ssize(miss.breaks) - missing) > allowed || miss.items.empty())
      return std::nullopt;
    for (const auto& [rank, stretch] : stretches)
      if (stretch.length() > events[rank] + gap_ + allowed) return std::nullopt;
    find_misdirected(miss, stretches);
    return miss;
  }

  /// A free message that the rank sent elsewhere in that stretch, from the line of the missing one.
  ItemId sent_instead(const Break& lost, Stretch stretch) {
    const Column<OpId>& events = layout_.graph.events[lost.source];
    if (stretch.empty() || !lost.item.exists()) return {};
    const size_t end = std::min<size_t>(events.size(), stretch.last + 2);
    for (size_t step = stretch.first - std::min(stretch.first, 1U); step < end; ++step) {
      const ItemId item = layout_.graph.item_of_op[lost.source][events[step]];
      if (!item.exists() || !layout_.claims.is_free(item) || items_[item].site != items_[lost.item].site)
        continue;
      const Channel* channel = &layout_.graph.channel_of(item);
      if (channel->source == lost.source &&
          std::ranges::count(layout_.queues, channel, &Queue::channel) == 0 && blamed_.insert(item).second)
        return item;
    }
    return {};
  }

  void find_misdirected(NearMiss& miss, std::map<int, Stretch>& stretches) {
    std::vector<Break> extras;
    std::erase_if(miss.breaks, [&](const Break& fault) {
      if (fault.kind == Break::Kind::extra) extras.push_back(fault);
      return fault.kind == Break::Kind::extra;
    });
    for (Break& lost : miss.breaks) {
      if (lost.source < 0) continue;
      ItemId item;
      if (const auto extra = std::ranges::find(extras, lost.source, &Break::source); extra != extras.end()) {
        item = extra->item;
        extras.erase(extra);
      } else {
        item = sent_instead(lost, stretches[lost.source]);
        if (!item.exists()) continue;
        miss.items.emplace_back(&layout_.graph.channel_of(item), item);
      }
      lost = {Break::Kind::misdirected, {},  lost.source, layout_.graph.channel_of(item).destination,
              lost.destination,         item};
    }
    miss.breaks.insert(miss.breaks.end(), extras.begin(), extras.end());
  }

  const Layout& layout_;
  const Column<Item>& items_;
  const std::vector<ItemId>& models_;
  uint32_t gap_;
  int64_t rounds_ = 0;
  std::vector<std::span<const uint32_t>> rest_;
  std::map<int, Stretch> next_round_;
  std::set<uint32_t> blamed_;
};

/// An instance with a message from that one's line, within a few events of it on its sender.
InstanceId instance_beside(const Claims& claims, int source, const Item& item) {
  constexpr int64_t reach = 8;
  const Column<OpId>& events = claims.graph.events[source];
  for (int64_t distance = 1; distance <= reach; ++distance)
    for (const int64_t step : {item.send_step - distance, item.send_step + distance}) {
      if (step < 0 || step >= std::ssize(events)) continue;
      const ItemId other = claims.graph.item_of_op[source][events[step]];
      if (other.exists() && !claims.is_free(other) && claims.graph.items[other].site == item.site)
        return claims.matches.owners[other];
    }
  return {};
}

}  // namespace

std::vector<NearMiss> find_near_misses(const Layout& layout, std::optional<uint32_t> placed, uint32_t gap) {
  const auto has_free = [&](const Queue& queue) {
    return queue.channel->size() > 0 && layout.claims.free[layout.graph.index_of(*queue.channel)] > 0;
  };
  if (!layout.reference.blocks.empty() || std::ranges::none_of(layout.queues, has_free)) return {};
  Leftovers leftovers{.models = std::vector<ItemId>(layout.queues.size())};
  for (uint32_t queue = 0; queue < layout.queues.size(); ++queue)
    collect_queue(layout, queue, placed, leftovers);
  std::vector<NearMiss> misses;
  for (const auto& [before, remains] : leftovers.by_instance_before)
    if (2 * remains.size() + 1 >= layout.queues.size()) Cutter(layout, leftovers, remains, gap).cut(misses);
  return misses;
}

void claim_near_misses(Claims& claims, uint32_t placed, const std::vector<NearMiss>& misses) {
  for (const NearMiss& miss : misses) {
    if (!std::ranges::all_of(miss.items, [&](const auto& item) { return claims.is_free(item.second); }))
      continue;
    const InstanceId id(claims.matches.instances.size());
    claims.matches.instances.push_back({placed, ItemId(miss.items.front().second), true});
    for (const auto& [channel, item] : miss.items) claims.take(*channel, item, id);
    for (Break fault : miss.breaks) {
      fault.instance = id;
      claims.matches.breaks.push_back(fault);
    }
  }
}

void add_strays(Claims& claims) {
  const EventGraph& graph = claims.graph;
  if (std::ranges::all_of(graph.channels, [&](const Channel& channel) {
        return channel.is_collective() || claims.free[graph.index_of(channel)] == 0;
      }))
    return;
  std::vector<int64_t> taken(graph.trace.sites.size());
  std::vector<int64_t> left(taken.size());
  for (uint32_t item = 0; item < graph.items.size(); ++item)
    ++(claims.is_free(item) ? left : taken)[graph.items[item].site];
  for (const Channel& channel : graph.channels) {
    if (channel.source == channel.destination || claims.free[graph.index_of(channel)] == 0) continue;
    for (uint32_t item = channel.begin; item < channel.end; ++item) {
      const SiteId site = graph.items[item].site;
      constexpr int64_t most = 8;
      if (!claims.is_free(item) || left[site] > most || most * left[site] > taken[site]) continue;
      if (const InstanceId beside = instance_beside(claims, channel.source, graph.items[item]);
          beside.exists())
        claims.matches.breaks.push_back(
            {Break::Kind::extra, beside, channel.source, channel.destination, -1, ItemId(item)});
    }
  }
}

}  // namespace rankscope::patterns
