#include "features/patterns/mending.hpp"

#include "base/statistics.hpp"
#include "features/patterns/window.hpp"

namespace rankscope::patterns {
namespace {

using Kind = Break::Kind;

constexpr int64_t fewest_fellows = 3;

/// How many of a trip's messages may be wrong, if one in `share` may.
int64_t most_faults(int64_t slots, int64_t share) { return std::clamp<int64_t>(slots / share, 1, 64); }

/// A trip as it was cut.
struct Reading {
  Positions at;
  std::vector<uint32_t> extras;
};

class Mender {
 public:
  Mender(const Layout& layout, const std::vector<Trip>& known, const std::function<bool(uint32_t)>& is_usable,
         const Terms& terms)
      : layout_(layout),
        graph_(layout.graph),
        known_(known),
        terms_(terms),
        strands_(layout.queues.size()),
        window_(layout, strands_, terms.gap) {
    for (size_t index = 0; index < strands_.size(); ++index) {
      const Queue& queue = layout.queues[index];
      for (uint32_t item = queue.channel->begin; item < queue.channel->end; ++item)
        if (layout.is_in_queue(queue, item) && is_usable(item)) strands_[index].items.push_back(item);
      if (queue.channel->size() > 0) channels_.insert(queue.channel);
    }
  }

  std::vector<Trip> run() {
    std::vector<Trip> trips = read_all();
    if (add_misdirected(trips)) trips = read_all();
    std::erase_if(trips, [&](const Trip& trip) {
      const int64_t missing = std::ranges::count(trip.breaks, Kind::missing, &Break::kind);
      const int64_t extra = std::ranges::count(trip.breaks, Kind::extra, &Break::kind);
      // Many extra messages are something else that the lines do, such as a coarser level of the grid.
      return extra > missing + 2 ||
             (!terms_.was_chosen && std::max(missing, extra) > most_faults(layout_.plain_slots, 6));
    });
    if (terms_.was_chosen) return trips;
    // What goes wrong often is no fault, but what the program does.
    std::map<std::pair<int, int>, int> by_pair;
    int64_t broken = 0;
    for (const Trip& trip : trips) {
      broken += trip.breaks.empty() ? 0 : 1;
      for (const Break& fault : trip.breaks)
        if (++by_pair[{fault.source, fault.destination}] > 2 ||
            !layout_.claims.may_break[line_of(fault.item)])
          return {};
    }
    return broken * (1 + fewest_fellows) > std::ssize(trips) ? std::vector<Trip>() : trips;
  }

 private:
  SiteId line_of(uint32_t item) const { return graph_.items[item].site; }

  void rewind() {
    readings_.clear();
    std::vector<int64_t> counts;
    counts.reserve(strands_.size());
    for (size_t queue = 0; queue < strands_.size(); ++queue)
      counts.push_back(std::ssize(strands_[queue].items) / std::ssize(layout_.queues[queue].slots));
    const int64_t usual = quantile(counts, 0.5);
    for (size_t queue = 0; queue < strands_.size(); ++queue) {
      Strand& strand = strands_[queue];
      strand.begin = 0;
      strand.end = strand.items.size();
      strand.surplus =
          counts.size() > 2 ? std::ssize(strand.items) - usual * std::ssize(layout_.queues[queue].slots) : 0;
    }
  }

  bool read_one(bool at_end) {
    if (!window_.place(at_end, most_faults(layout_.plain_slots, 3))) return false;
    Reading reading{window_.at};
    for (size_t queue = 0; queue < strands_.size(); ++queue) {
      const auto [first, count, odd] = window_.cuts[queue];
      for (size_t need = layout_.queues[queue].slots.size(), index = need; index < count; ++index) {
        const uint32_t item = strands_[queue].items[first + odd + index - need];
        (!at_end && odd == 0 && follows_last(queue, item) ? readings_.back() : reading)
            .extras.push_back(item);
      }
      strands_[queue].begin = first + count;
    }
    readings_.push_back(std::move(reading));
    return true;
  }

  /// Whether an extra message lies before the trip in the window, and at least as close to the last one.
  bool follows_last(size_t queue, uint32_t item) const {
    const Slot& slot = layout_.reference.slots[layout_.queues[queue].slots.front()];
    if (readings_.empty() || slot.source == nothing) return false;
    int64_t lead = 0;
    for (const int place : {slot.source, slot.destination}) {
      Stretch before, after;
      for (const Node& node : layout_.reference.places[place])
        for (const auto& [at, stretch] : {std::pair(&readings_.back().at, &before), {&window_.at, &after}})
          if (node.kind != Node::Kind::join && (*at)[node.slot] != absent)
            stretch->add(layout_.step_of(place, node, (*at)[node.slot]));
      const int64_t step =
          place == slot.source ? graph_.items[item].send_step : graph_.items[item].receive_step;
      const auto is_lost = [&](const Node& node) {
        return node.kind == Node::Kind::send && window_.at[node.slot] == absent;
      };
      if (step >= after.first || std::ranges::any_of(layout_.reference.places[place], is_lost)) return false;
      lead += (after.first - step) - (step - before.last);
    }
    return lead >= 0;
  }

  /// Where `item` is in its queue's strand, or would be.
  size_t index_of(size_t queue, uint32_t item) const {
    const std::vector<uint32_t>& items = strands_[queue].items;
    const auto step_of = [&](uint32_t one) { return graph_.items[one].send_step; };
    return std::ranges::lower_bound(items, step_of(item), {}, step_of) - items.begin();
  }

  /// Passes over other traffic, to a known trip or to the end, and looks back from there.
  bool skip_to(const Trip* known) {
    for (size_t queue = 0; known != nullptr && queue < strands_.size(); ++queue)
      if (index_of(queue, known->items[layout_.queues[queue].slots.front()]) < strands_[queue].begin)
        return false;
    for (size_t queue = 0; known != nullptr && queue < strands_.size(); ++queue)
      strands_[queue].end = index_of(queue, known->items[layout_.queues[queue].slots.front()]);
    read_one(true);
    if (known == nullptr) return true;
    for (size_t queue = 0; queue < strands_.size(); ++queue) {
      strands_[queue].end = strands_[queue].items.size();
      strands_[queue].begin = std::min(strands_[queue].end,
                                       index_of(queue, known->items[layout_.queues[queue].slots.back()]) + 1);
    }
    readings_.push_back({known->items});
    return true;
  }

  std::vector<Trip> read_all() {
    rewind();
    for (auto known = known_.begin();; ++known) {
      while (read_one(false)) {
      }
      while (known != known_.end() && (!known->breaks.empty() || !skip_to(&*known))) ++known;
      if (known == known_.end()) break;
    }
    skip_to(nullptr);

    // Whole trips that send from the same lines are fellows.
    std::map<std::vector<uint32_t>, std::pair<int64_t, const Positions*>> by_lines;
    for (const Reading& reading : readings_) {
      if (!is_whole(reading)) continue;
      std::vector<uint32_t> lines(reading.at.size());
      std::ranges::transform(reading.at, lines.begin(), [&](uint32_t item) { return line_of(item); });
      ++by_lines.try_emplace(std::move(lines), 0, &reading.at).first->second.first;
    }
    constexpr size_t most_models = 64;
    std::multimap<int64_t, const Positions*, std::greater<>> models;
    for (const auto& [lines, fellows] : by_lines)
      if (terms_.was_chosen || fellows.first >= fewest_fellows) models.insert(fellows);
    while (models.size() > most_models) models.erase(std::prev(models.end()));

    std::vector<Trip> trips;
    for (const Reading& reading : readings_) {
      std::optional<Trip> trip;
      if (is_whole(reading)) trip = {reading.at, ItemId(reading.at.front())};
      for (auto model = models.begin(); !trip && model != models.end(); ++model)
        trip = compare(reading, model->second);
      if (!trip && terms_.was_chosen && models.empty()) trip = compare(reading, nullptr);
      if (trip) trips.push_back(std::move(*trip));
    }
    return trips;
  }

  bool is_whole(const Reading& reading) const {
    for (int32_t slot = 0; slot < std::ssize(reading.at); ++slot)
      if (window_.is_astray(layout_.queue_of(slot), reading.at[slot])) return false;
    return reading.extras.empty();
  }

  /// Names the breaks. Nothing if the trip sends from other lines than the model.
  std::optional<Trip> compare(const Reading& reading, const Positions* model) const {
    Trip trip;
    for (const Queue& queue : layout_.queues) {
      const Channel& channel = *queue.channel;
      std::vector<uint32_t> lacking, sent;
      for (const int32_t slot : queue.slots) {
        lacking.push_back(model != nullptr ? (*model)[slot] : absent);
        if (reading.at[slot] != absent) sent.push_back(reading.at[slot]);
      }
      std::ranges::copy_if(reading.extras, std::back_inserter(sent), [&](uint32_t item) {
        return !window_.is_astray(queue, item) && layout_.is_in_queue(queue, item);
      });
      const bool is_short = sent.size() <= lacking.size();
      for (const uint32_t item : sent) {
        const auto is_alike = [&](uint32_t one) { return one == absent || line_of(one) == line_of(item); };
        trip.items.push_back(item);
        if (const auto twin = std::ranges::find_if(lacking, is_alike); twin == lacking.end()) {
          if (is_short || (model != nullptr && std::ranges::none_of(*model, is_alike))) return std::nullopt;
          trip.breaks.push_back({Kind::extra, {}, channel.source, channel.destination, -1, ItemId(item)});
        } else {
          lacking.erase(twin);
          if (window_.is_astray(queue, item))
            trip.breaks.push_back({Kind::misdirected,
                                   {},
                                   channel.source,
                                   graph_.channel_of(item).destination,
                                   channel.destination,
                                   ItemId(item)});
        }
      }
      if (!is_short && !lacking.empty()) return std::nullopt;
      for (const uint32_t item : lacking)
        trip.breaks.push_back({Kind::missing, {}, channel.source, channel.destination, -1, ItemId(item)});
    }
    trip.first = ItemId(model != nullptr ? model->front() : trip.items.front());
    return trip;
  }

  /// Puts in the place of each missing message one that the same rank and line sent to a rank to which they
  /// hardly ever send. Where a whole exchange is missing, only that tells in which trip.
  bool add_misdirected(const std::vector<Trip>& trips) {
    std::map<std::pair<int, uint32_t>, std::vector<size_t>> lost;  // queues, by source and line
    for (const Trip& trip : trips)
      for (const Break& fault : trip.breaks) {
        if (fault.kind != Kind::missing || fault.source < 0) continue;
        const auto queue = std::ranges::find_if(layout_.queues, [&](const Queue& one) {
          return one.channel->source == fault.source && one.channel->destination == fault.destination;
        });
        lost[{fault.source, line_of(fault.item.exists() ? uint32_t{fault.item} : trip.items.front())}]
            .push_back(queue - layout_.queues.begin());
      }
    bool has_added = false;
    for (const auto& [sender, queues] : lost) {
      size_t next = 0;
      const Range tags = layout_.reference.slots[layout_.queues[queues.front()].slots.front()].condition.tag;
      for (const Channel& channel : graph_.channels_from(sender.first, layout_.group.communicator)) {
        if (channels_.contains(&channel)) continue;
        std::vector<uint32_t> sent;
        for (uint32_t item = channel.begin; item < channel.end; ++item)
          if (line_of(item) == sender.second && tags.holds(graph_.envelope(channel, graph_.items[item]).tag))
            sent.push_back(item);
        if (sent.size() > queues.size() - next) continue;
        for (const uint32_t item : sent) {
          if (!layout_.claims.is_free(item)) continue;
          std::vector<uint32_t>& items = strands_[queues[next]].items;
          items.insert(items.begin() + static_cast<ptrdiff_t>(index_of(queues[next], item)), item);
          ++next;
          has_added = true;
        }
      }
    }
    return has_added;
  }

  const Layout& layout_;
  const EventGraph& graph_;
  const std::vector<Trip>& known_;
  const Terms& terms_;
  std::vector<Strand> strands_;
  std::set<const Channel*> channels_;
  Window window_;
  std::vector<Reading> readings_;
};

}  // namespace

std::vector<Trip> mend(const Layout& layout, const std::vector<Trip>& known,
                       const std::function<bool(uint32_t)>& is_usable, const Terms& terms) {
  if (!layout.reference.blocks.empty()) return {};
  return Mender(layout, known, is_usable, terms).run();
}

}  // namespace rankscope::patterns
