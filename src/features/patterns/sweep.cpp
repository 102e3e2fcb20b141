#include "features/patterns/sweep.hpp"

#include <ranges>

#include "features/patterns/partition.hpp"
#include "features/patterns/repetitions.hpp"

namespace rankscope::patterns {
namespace {

/// Contenders that have channels in common.
class Race {
 public:
  Race(Claims& claims, std::vector<Contender*> contenders, const Terms& terms)
      : claims_(claims),
        graph_(claims.graph),
        owners_(claims.matches.owners),
        contenders_(std::move(contenders)),
        terms_(terms) {
    for (const Contender* one : contenders_)
      for (const Queue& queue : one->scanner->layout.queues)
        if (queue.channel->size() > 0) channels_.push_back(queue.channel);
    std::ranges::sort(channels_);
    channels_.erase(std::unique(channels_.begin(), channels_.end()), channels_.end());
  }

  bool run() {
    constexpr int most_attempts = 8;
    scan(contenders_);
    for (int attempt = 1; !terms_.joins_any_lines && bar_lines(contenders_, attempt == most_attempts);
         ++attempt) {
      drop_trips([&](const Contender& one, const Trip& trip) {
        return attempt < most_attempts || joins_barred(one, trip.items);
      });
      if (attempt == most_attempts) break;
      scan(contenders_);
    }
    // One wrong message can complete a larger pattern, which must not rob the steady one.
    for (Contender* one : contenders_)
      one->is_put_off = !terms_.takes_little && one->pattern->is_builtin && takes_little(*one);
    drop_trips([](const Contender& one, const Trip&) { return one.is_put_off; });
    const auto is_steady = [](const Contender* one) { return one->trips.size() > 3; };
    if (std::ranges::any_of(contenders_, &Contender::is_put_off) &&
        std::ranges::any_of(contenders_, is_steady)) {
      std::vector<Contender*> steady;
      std::ranges::copy_if(contenders_, std::back_inserter(steady), is_steady);
      scan(steady);
    }
    const bool has_left = mend_all();
    for (const Contender* one : contenders_)
      if (!one->trips.empty()) choose_name(*one, enter_instances(claims_, *one));
    return has_left;
  }

 private:
  template <class Visit>
  void for_each_item(const Visit& visit) const {
    for (const Channel* channel : channels_)
      for (uint32_t item = channel->begin; item < channel->end; ++item) visit(item);
  }

  /// Takes the instance that ends first, and then those that follow it from the same lines.
  void scan(const std::vector<Contender*>& running) {
    std::set<std::pair<Time, size_t>> due;  // when each contender's next instance ends, at the earliest
    for (size_t index = 0; index < running.size(); ++index) {
      running[index]->scanner->rewind();
      running[index]->refusals = 0;
      due.emplace(INT64_MIN, index);
    }
    // Often one variant has it all, and then the others need not search.
    const auto first = std::ranges::find_if(running, [](Contender* one) {
      return one->scanner->layout.reference.blocks.empty() && one->scanner->finds_next({});
    });
    if (first != running.end()) take_run(**first);
    while (!due.empty()) {
      const auto [earliest, index] = due.extract(due.begin()).value();
      Contender& one = *running[index];
      Scanner& scanner = *one.scanner;
      if (!scanner.finds_one()) continue;
      const Time end = scanner.last_send();
      due.emplace(end, index);
      if (end <= earliest) take_run(one);
    }
    for (Contender* one : running) sort_trips(*one);
  }

  void take_run(Contender& one) {
    const bool has_blocks = !one.scanner->layout.reference.blocks.empty();
    while (take(one) && !has_blocks && one.scanner->finds_next(one.trips.back().items)) {
    }
  }

  static void sort_trips(Contender& one) {
    const auto first_item = [](const Trip& trip) { return trip.items.front(); };
    if (!std::ranges::is_sorted(one.trips, {}, first_item))
      std::ranges::stable_sort(one.trips, {}, first_item);
  }

  bool take(Contender& winner) {
    Scanner& scanner = *winner.scanner;
    const Layout& layout = scanner.layout;
    scanner.prefer_kin();
    const Positions& at = scanner.positions();
    if (layout.reference.blocks.empty()) {
      if (winner.pattern->is_builtin && !terms_.joins_any_lines && refuse_misjoined(winner)) return false;
      for (const uint32_t item : at) owners_[item] = on_trial;
      winner.trips.push_back({at, ItemId(at.front())});
      return true;
    }
    Repetitions repetitions = take_repetitions(layout, at, scanner.gap);
    if (repetitions.fault) {
      scanner.reject(repetitions.fault->first, repetitions.fault->second);
      return false;
    }
    std::iter_swap(repetitions.taken.begin(), std::ranges::min_element(repetitions.taken));
    Trip& trip = winner.trips.emplace_back();
    for (const auto& [slot, item] : repetitions.taken) {
      owners_[item] = on_trial;
      trip.items.push_back(item);
    }
    trip.first = ItemId(trip.items.front());
    return true;
  }

  template <class Test>
  void drop_trips(const Test& is_dropped) {
    for (Contender* one : contenders_)
      std::erase_if(one->trips, [&](const Trip& trip) {
        if (!is_dropped(*one, trip)) return false;
        for (const uint32_t item : trip.items) owners_[item] = {};
        return true;
      });
  }

  /// Without the lines that it has met by chance, as beside a fault.
  Sources usual_sources(const Contender& contender) const {
    Sources sources(graph_, {&contender});
    std::map<uint32_t, int64_t> all;
    for_each_source(contender, sources, [&](uint32_t item) { ++all[claims_.line_of(item)]; });
    for (const auto& [line, count] : all) {
      const int64_t own = sources.lines.at(line);
      const bool is_rare = own < 3 * contender.scanner->layout.plain_slots;
      if (4 * own < count || (is_rare && contender.barred.contains(line))) sources.lines.erase(line);
    }
    return sources;
  }

  template <class Visit>
  void for_each_source(const Contender& contender, const Sources& sources, const Visit& visit) const {
    for (const Queue& queue : contender.scanner->layout.queues)
      for (uint32_t item = queue.channel->begin; item < queue.channel->end; ++item)
        if (is_unsettled(claims_, item) && sources.has(*queue.channel, item)) visit(item);
  }

  /// True if free messages remain on the lines of the trips.
  bool mend_all() {
    bool is_any_free = false;
    for_each_item([&](uint32_t item) { is_any_free |= claims_.is_free(item); });
    if (!is_any_free) return false;
    std::vector<Contender*> order = contenders_;
    std::ranges::stable_sort(order, std::greater(), [](const Contender* one) { return one->trips.size(); });
    bool has_left = false;
    for (Contender* one : order) {
      if (one->trips.size() < (terms_.was_chosen ? 1 : 2)) continue;
      const Sources sources = usual_sources(*one);
      const auto is_left = [&] {
        bool left = false;
        for_each_source(*one, sources, [&](uint32_t item) { left |= claims_.is_free(item); });
        return left;
      };
      if (!is_left() || (try_mending(*one, sources) && !is_left())) continue;
      // After a fault, the end of one trip and the start of the next may have passed for another variant.
      for (Contender* rival : contenders_)
        if (one == order.front() && rival != one && try_mending(*rival, sources) && !is_left()) break;
      has_left |= is_left();
    }
    return has_left;
  }

  /// Keeps a reading with broken trips if it explains more than the trips that it displaces.
  bool try_mending(Contender& one, const Sources& sources) {
    const auto is_usable = [&](uint32_t item) {
      return is_unsettled(claims_, item) && sources.has(graph_.channel_of(item), item);
    };
    std::vector<Trip> trips = mend(one.scanner->layout, one.trips, is_usable, terms_);
    if (std::ranges::all_of(trips, [](const Trip& trip) { return trip.breaks.empty(); })) return false;
    std::vector<uint32_t> items;
    for (const Trip& trip : trips) items.insert(items.end(), trip.items.begin(), trip.items.end());
    std::ranges::sort(items);
    const auto is_displaced = [&](const Trip& trip) {
      return std::ranges::any_of(trip.items,
                                 [&](uint32_t item) { return std::ranges::binary_search(items, item); });
    };
    int64_t gain = std::ssize(items);
    for (const Contender* other : contenders_)
      for (const Trip& trip : other->trips) gain -= is_displaced(trip) ? std::ssize(trip.items) : 0;
    if (gain <= 0) return false;
    drop_trips([&](const Contender&, const Trip& trip) { return is_displaced(trip); });
    for (const uint32_t item : items) owners_[item] = on_trial;
    std::ranges::move(trips, std::back_inserter(one.trips));
    sort_trips(one);
    one.is_put_off = false;
    return true;
  }

  /// Of the patterns that fit its trips, the library's first gives the name. But a collective is written as a
  /// loop, so it does not where each direction has a line of its own.
  void choose_name(const Contender& winner, Placed& placed) const {
    auto whole = winner.trips | std::views::filter([](const Trip& trip) { return trip.breaks.empty(); });
    if (whole.empty()) return;
    std::vector<const Contender*> fitting;
    for (const Contender* one : contenders_) {
      if (one != &winner && (one->pattern == winner.pattern ||
                             std::ranges::count(fitting, one->pattern, &Contender::pattern) > 0))
        continue;
      if (one == &winner ||
          (one->scanner->is_instance(whole.front().items) && one->scanner->is_instance(whole.back().items)))
        fitting.push_back(one);
    }
    if (count_lines(graph_, whole.front().items) > 2)
      std::ranges::stable_partition(fitting,
                                    [](const Contender* one) { return one->pattern->replaces.empty(); });
    const Contender* first = terms_.was_chosen ? &winner : fitting.front();
    placed = {first->pattern, first->parameters, first->scanner->layout.group.ranks};
    for (const Contender* one : fitting)
      if (one != first) placed.also.push_back(one->pattern);
  }

  Claims& claims_;
  const EventGraph& graph_;
  std::vector<InstanceId>& owners_;
  const std::vector<Contender*> contenders_;
  const Terms& terms_;
  std::vector<const Channel*> channels_;
};

}  // namespace

Placed& enter_instances(Claims& claims, const Contender& contender) {
  Matches& matches = claims.matches;
  const Layout& layout = contender.scanner->layout;
  for (const Trip& trip : contender.trips) {
    const InstanceId id(matches.instances.size());
    matches.instances.push_back(
        {static_cast<uint32_t>(matches.placed.size()), trip.first, !trip.breaks.empty()});
    for (const uint32_t item : trip.items) matches.owners[item] = id;
    for (const Break& fault : trip.breaks) matches.breaks.emplace_back(fault).instance = id;
  }
  for (const Queue& queue : layout.queues)
    if (claims.is_open(*queue.channel)) claims.count(*queue.channel);
  matches.placed.push_back({contender.pattern, contender.parameters, layout.group.ranks});
  return matches.placed.back();
}

bool sweep(Claims& claims, std::vector<Contender>& contenders, const Terms& terms) {
  std::vector<size_t> first_user(claims.graph.channels.size(), SIZE_MAX);
  Partition rivals(contenders.size());
  for (size_t index = 0; index < contenders.size(); ++index)
    for (const Queue& queue : contenders[index].scanner->layout.queues) {
      if (queue.channel->size() == 0) continue;
      const size_t channel = claims.graph.index_of(*queue.channel);
      first_user[channel] = std::min(first_user[channel], index);
      rivals.union_set(first_user[channel], index);
    }
  bool has_left = false;
  for (const std::vector<size_t>& set : sets_of(rivals)) {
    std::vector<Contender*> racing;
    racing.reserve(set.size());
    for (const size_t index : set) racing.push_back(&contenders[index]);
    has_left |= Race(claims, std::move(racing), terms).run();
  }
  return has_left;
}

}  // namespace rankscope::patterns
