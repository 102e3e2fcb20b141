// Reads the messages of a variant's lines trip by trip.
#include "features/patterns/sweep.hpp"
#include "features/patterns/window.hpp"

namespace rankscope::patterns {
namespace {

struct Trip {
  std::vector<uint32_t> items;
  std::vector<Break> breaks;
  int64_t faults = 0;  ///< as the window counts them

  bool is_broken() const { return !breaks.empty(); }
};

/// The trips that the usable items on the lines of a model make.
class Reading {
 public:
  Reading(const Layout& layout, const Positions& model, InstanceId first_usable)
      : layout_(layout), claims_(layout.claims), model_(model), window_(layout, model, first_usable) {
    read_all();
    if (make_room_for_strays()) read_all();
  }

  int64_t count_explained() const {
    int64_t sum = 0;
    for (const Trip& trip : trips) sum += std::ssize(trip.items);
    return sum;
  }

  /// How many messages of the trips' lines stay free, on any channel from the group's ranks.
  int64_t count_left() const {
    LineCounts all = free_around(layout_);
    int64_t left = 0;
    for (const Trip& trip : trips)
      for (const uint32_t item : trip.items)
        left += std::exchange(all[claims_.line_of(item)], 0) - (claims_.is_free(item) ? 1 : 0);
    return left;
  }

  std::vector<Trip> trips;

 private:
  void read_all() {
    trips.clear();
    window_.rewind();
    // Past other traffic, the reading is taken up again at an instance that the scanner has found. The trip
    // before that, like the last of all, is read from its end.
    for (size_t passed = 0;;) {
      while (window_.place(false)) add_trip();
      const std::vector<uint32_t>& leading = window_.strands.front().items;
      passed = std::max(passed, window_.strands.front().begin);
      while (passed < leading.size() && !window_.stop_at(leading[passed])) ++passed;
      if (window_.place(true)) add_trip();
      if (passed++ >= leading.size()) return;
      for (Strand& strand : window_.strands) strand.begin = std::exchange(strand.end, strand.items.size());
    }
  }

  void add_trip() {
    Trip trip{.faults = window_.count_faults()};
    for (const uint32_t item : window_.at)
      if (item != absent) trip.items.push_back(item);
    for (Strand& strand : window_.strands) {
      const int source = strand.channel->source, destination = strand.channel->destination;
      for (const int32_t slot : strand.slots)
        if (window_.at[slot] == absent)
          trip.breaks.push_back({Break::Kind::missing,
                                 {},
                                 source,
                                 destination,
                                 -1,
                                 ItemId(model_[slot]),
                                 window_.around(strand)});
      for (const uint32_t item : strand.extras()) {
        if (item == absent) continue;
        Trip& owner = !trips.empty() && window_.precedes(strand, item) ? trips.back() : trip;
        owner.items.push_back(item);
        owner.breaks.push_back({Break::Kind::extra, {}, source, destination, -1, ItemId(item)});
      }
      strand.begin = strand.first + strand.count;
    }
    if (!trip.items.empty()) trips.push_back(std::move(trip));
  }

  /// Leaves a hole in a strand that lacks a message where the same rank and line sent one elsewhere. Where a
  /// whole exchange is missing, only that tells in which trip.
  bool make_room_for_strays() {
    std::map<std::pair<int, uint32_t>, std::vector<Strand*>> lacking;  // by source and line
    for (const Trip& trip : trips)
      for (const Break& fault : trip.breaks)
        for (Strand& strand : window_.strands)
          if (fault.kind == Break::Kind::missing && strand.channel->source == fault.source &&
              strand.channel->destination == fault.destination && model_[strand.slots.front()] == fault.item)
            lacking[{fault.source,
                     claims_.line_of(fault.item.exists() ? uint32_t{fault.item} : trip.items.front())}]
                .push_back(&strand);
    bool has_room = false;
    for (auto& [sender, strands] : lacking) {
      std::vector<uint32_t> strays =
          find_strays(claims_, layout_.group.communicator, sender.first, sender.second, strands.size());
      std::erase_if(strays, [&](uint32_t item) {
        return std::ranges::count(layout_.channels, &layout_.graph.channel_of(item)) > 0;
      });
      for (size_t nth = 0; nth < std::min(strays.size(), strands.size()); ++nth) {
        std::vector<uint32_t>& items = strands[nth]->items;
        const auto is_later = [&](uint32_t item) {
          return item != absent &&
                 layout_.graph.items[item].send_step > layout_.graph.items[strays[nth]].send_step;
        };
        items.insert(std::ranges::find_if(items, is_later), absent);
        has_room = true;
      }
    }
    return has_room;
  }

  const Layout& layout_;
  const Claims& claims_;
  const Positions& model_;
  Window window_;
};

/// What goes wrong often is no fault, but what the program does.
bool are_breaks_rare(const std::vector<Trip>& trips) {
  constexpr int64_t fewest_fellows = 3;
  std::map<std::pair<int, int>, int> by_pair;
  for (const Trip& trip : trips)
    for (const Break& fault : trip.breaks)
      if (++by_pair[{fault.source, fault.destination}] > 2) return false;
  return std::ranges::count_if(trips, &Trip::is_broken) * (1 + fewest_fellows) <= std::ssize(trips);
}

void enter(Claims& claims, uint32_t index, const std::vector<Trip>& trips, bool owns_lines) {
  claims.placed[index].owns_lines = owns_lines;
  for (const Trip& trip : trips) {
    const InstanceId id = claims.add_instance(index, trip.items);
    if (trip.breaks.empty()) claims.placed[index].model = trip.items;
    for (const uint32_t item : trip.items) claims.placed[index].lines.try_emplace(claims.line_of(item), 1);
    for (const Break& fault : trip.breaks) claims.breaks.emplace_back(fault).instance = id;
  }
}

}  // namespace

uint32_t place(Claims& claims, Contender& one, const Positions& model) {
  std::vector<uint32_t> lines;
  for (const uint32_t item : model)
    if (item != absent) lines.push_back(claims.line_of(item));
  const auto [entry, is_new] = one.found.try_emplace(std::move(lines), claims.placed.size());
  if (is_new)
    claims.placed.push_back({one.pattern, one.built->variant.parameters, one.group.ranks, {}, model});
  return entry->second;
}

bool mend(Claims& claims, Contender& one, const Positions& model, InstanceId first_usable, Breaks breaks) {
  if (!one.reference.blocks.empty() || model.empty()) return false;
  Reading reading(one, model, first_usable);
  // Each trip may have a misdirected message, and one may be too broken to be read.
  const int64_t left = breaks == Breaks::expected ? reading.count_left() : INT32_MAX;
  const bool owns_lines = is_enough(reading.count_explained(), reading.count_explained() + left) &&
                          left <= std::ssize(model) + std::ranges::count_if(reading.trips, &Trip::is_broken);
  if (!owns_lines) {
    std::erase_if(reading.trips,
                  [&](const Trip& trip) { return trip.faults > most_faults(model.size(), 6); });
    if (!are_breaks_rare(reading.trips)) return false;
  }
  const uint32_t index = place(claims, one, model);
  std::set<InstanceId> displaced;
  int64_t gain = reading.count_explained();
  for (const Trip& trip : reading.trips)
    for (const uint32_t item : trip.items) {
      if (claims.is_free(item) || !displaced.insert(claims.owners[item]).second) continue;
      const uint32_t rival = claims.instances[claims.owners[item]].placed;
      if (rival == index || !claims.placed[rival].is_chance) gain -= std::ssize(model);
    }
  if (gain <= 0) return false;
  for (const InstanceId id : displaced) claims.give_up(id);
  enter(claims, index, reading.trips, owns_lines);
  return true;
}

void mend_nearest(Claims& claims, std::span<const std::unique_ptr<Contender>> contenders) {
  int64_t best_score = 0;
  Contender* best = nullptr;
  std::vector<Trip> best_trips;
  for (const auto& one : contenders) {
    if (!one->reference.blocks.empty()) continue;
    const Positions no_model(one->reference.slots.size(), absent);
    Reading reading(*one, no_model, InstanceId());
    int64_t score = reading.count_explained();
    if (reading.trips.size() <= 3 && 3 * score < reading.count_left()) continue;
    for (const Trip& trip : reading.trips) score -= 2 * std::ssize(trip.breaks);
    if (score > best_score)
      std::tie(best_score, best, best_trips) = std::tuple(score, one.get(), std::move(reading.trips));
  }
  if (best == nullptr) return;
  const size_t breaks_before = claims.breaks.size();
  enter(claims, place(claims, *best, {}), best_trips, true);
  claims.recount(best->channels);
  pair_up(claims, breaks_before);
}

}  // namespace rankscope::patterns
