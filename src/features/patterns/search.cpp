#include "features/patterns/search.hpp"

#include <cmath>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "features/patterns/breaks.hpp"
#include "features/patterns/sweep.hpp"

namespace rankscope::patterns {
namespace {

struct Candidate {
  size_t wanted, group;
  Variant variant;
};

bool overlap(Range a, Range b) { return a.low <= b.high && b.low <= a.high; }

/// Gives out the free items to one list of patterns, heaviest variant first.
class Round {
 public:
  Round(Claims& claims, const std::vector<Group>& groups, const std::vector<Wanted>& wanted, uint32_t gap)
      : claims_(claims),
        graph_(claims.graph),
        groups_(groups.begin(), groups.end()),
        wanted_(wanted),
        gap_(gap) {}

  /// Most groups have nothing left by the time that their size comes up, so the library waits with each
  /// until a variant could be as heavy.
  void run_library() {
    for (size_t group = 0; group < groups_.size(); ++group) wait(group);
    bool has_circles = false;
    while (!tiers_.empty() || !waiting_.empty()) {
      if (tiers_.empty() || (!waiting_.empty() && waiting_.begin()->first >= tiers_.begin()->first)) {
        std::vector<size_t> due = std::move(waiting_.extract(waiting_.begin()).mapped());
        std::erase_if(due, [&](size_t group) { return count_open_channels(groups_[group]) == 0; });
        add_candidates(due);
      } else if (run_tier({.gap = gap_})) {
        for (const size_t group : regroup()) wait(group);
      }
      if (!tiers_.empty() || !waiting_.empty() || std::exchange(has_circles, true) ||
          !claims_.has_free_messages())
        continue;
      std::erase_if(wanted_, [](const Wanted& one) { return one.pattern->name != "ring"; });
      for (const size_t group : add_groups(find_circles(graph_, claims_.matches.owners))) wait(group);
    }
    for (std::vector<Contender>& tier : put_off_) sweep(claims_, tier, {.gap = gap_, .takes_little = true});
  }

  void run_chosen() {
    std::vector<size_t> all(groups_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const bool joins_any_lines : {false, true}) {
      std::erase_if(wanted_, [&](const Wanted& one) { return is_found(one); });
      add_candidates(all);
      while (!tiers_.empty())
        if (run_tier({.gap = gap_, .was_chosen = true, .joins_any_lines = joins_any_lines}))
          add_candidates(regroup());
      for (std::vector<Contender>& tier : std::exchange(put_off_, {}))
        sweep(claims_, tier, {gap_, true, true, joins_any_lines});
    }
    for (const Wanted& one : wanted_)
      if (!is_found(one)) add_nearest(one);
  }

 private:
  /// The indexes of those that are new.
  template <class Groups>
  std::vector<size_t> add_groups(const Groups& found) {
    const std::set<Group> known(groups_.begin(), groups_.end());
    std::vector<size_t> added;
    for (const Group& group : found) {
      if (known.contains(group)) continue;
      added.push_back(groups_.size());
      groups_.push_back(group);
    }
    return added;
  }

  /// What a pattern leaves of its lines may show a new group, such as a coarser level of a grid.
  std::vector<size_t> regroup() {
    if (regroupings_-- <= 0) return {};
    return add_groups(find_groups(graph_, claims_.matches.owners));
  }

  bool is_found(const Wanted& wanted) const {
    return std::ranges::any_of(claims_.matches.placed, [&](const Placed& placed) {
      return placed.pattern == wanted.pattern &&
             wanted.accepts(static_cast<int>(placed.ranks.size()), placed.parameters);
    });
  }

  /// A built-in pattern has at most 4 messages a channel, but for a multi-partition solve.
  void wait(size_t group) {
    const auto side = static_cast<int64_t>(std::sqrt(groups_[group].ranks.size()));
    waiting_[std::max<int64_t>(4, side) * count_open_channels(groups_[group])].push_back(group);
  }

  int64_t count_open_channels(const Group& group) const {
    return std::ranges::count_if(channels_within(graph_, group),
                                 [&](const Channel* one) { return is_open(one); });
  }

  bool is_open(const Channel* channel) const { return channel != nullptr && claims_.is_open(*channel); }

  const Channel* channel_in(const Group& group, int source, int destination,
                            const Condition& condition) const {
    return graph_.channel(group.ranks[source], group.ranks[destination], group.communicator,
                          condition.is_one_sided());
  }

  Possible possible_on(const Group& group) const {
    return [this, &group](int source, int destination, const Condition& condition) {
      const Channel* channel = channel_in(group, source, destination, condition);
      return is_open(channel) && overlap(channel->tags, condition.tag) &&
             overlap(channel->bytes, condition.bytes);
    };
  }

  /// The user can mend a pattern of their own, but one of the library is only left out.
  template <class Work>
  std::invoke_result_t<Work> within_limits(const Pattern& pattern, const Work& work) const {
    try {
      return work();
    } catch (const Error&) {
      if (!pattern.is_builtin) throw;
      const std::lock_guard lock(mutex_);
      claims_.matches.too_large.insert(pattern.name);
      return {};
    }
  }

  std::vector<Variant> variants_of(const Wanted& wanted, const Group& group, const Possible& possible) const {
    const auto size = static_cast<int>(group.ranks.size());
    if (wanted.size && *wanted.size != size) return {};
    std::vector<Variant> variants =
        within_limits(*wanted.pattern, [&] { return find_variants(*wanted.pattern, size, possible); });
    std::erase_if(variants,
                  [&](const Variant& variant) { return !wanted.accepts(size, variant.parameters); });
    return variants;
  }

  /// All that decides which variants are possible on it.
  std::vector<int64_t> shape_of(const Group& group) const {
    std::unordered_map<int, int> places;
    for (const int rank : group.ranks) places.emplace(rank, places.size());
    std::vector<int64_t> shape{std::ssize(group.ranks)};
    for (const Channel* one : channels_within(graph_, group))
      if (is_open(one))
        shape.insert(shape.end(), {places[one->source], places[one->destination], one->is_one_sided ? 1 : 0,
                                   one->tags.low, one->tags.high, one->bytes.low, one->bytes.high});
    return shape;
  }

  void add_candidates(const std::vector<size_t>& groups) {
    std::map<std::vector<int64_t>, std::vector<size_t>> by_shape;
    for (const size_t group : groups) by_shape[shape_of(groups_[group])].push_back(group);
    std::vector<const std::vector<size_t>*> alike;
    alike.reserve(by_shape.size());
    for (const auto& [shape, some] : by_shape) alike.push_back(&some);
    const auto found = map_in_parallel(alike.size() * wanted_.size(), [&](size_t job) {
      const Group& group = groups_[alike[job / wanted_.size()]->front()];
      return variants_of(wanted_[job % wanted_.size()], group, possible_on(group));
    });
    for (size_t job = 0; job < found.size(); ++job)
      for (const size_t group : *alike[job / wanted_.size()])
        for (const Variant& variant : found[job])
          tiers_[variant.weight].push_back({job % wanted_.size(), group, variant});
  }

  std::vector<Contender> contenders_of(const Pattern* pattern, const Group& group, const Variant& variant,
                                       const Possible& possible) const {
    std::vector<Contender> contenders;
    for (Built& built : within_limits(*pattern, [&] {
           return build_references(*pattern, static_cast<int>(group.ranks.size()), variant, possible);
         })) {
      Layout layout(claims_, group, std::move(built.reference));
      contenders.push_back(
          {pattern, std::move(built.variant.parameters), std::make_unique<Scanner>(std::move(layout), gap_)});
    }
    return contenders;
  }

  /// Whether the lines of its instances have messages left.
  bool run_tier(const Terms& terms) {
    std::vector<Candidate> tier = std::move(tiers_.extract(tiers_.begin()).mapped());
    std::ranges::stable_sort(tier, {}, [](const Candidate& one) { return std::pair(one.wanted, one.group); });
    auto built = map_in_parallel(tier.size(), [&](size_t index) {
      const auto& [wanted, group, variant] = tier[index];
      auto some =
          contenders_of(wanted_[wanted].pattern, groups_[group], variant, possible_on(groups_[group]));
      std::erase_if(some, [&](Contender& one) {
        return !one.scanner->layout.is_possible() ||
               (one.pattern->is_builtin && !terms.joins_any_lines && !bar_lines_ahead(one));
      });
      return some;
    });
    std::vector<Contender> contenders;
    for (std::vector<Contender>& some : built) std::ranges::move(some, std::back_inserter(contenders));
    const bool has_left = !contenders.empty() && sweep(claims_, contenders, terms);
    std::erase_if(contenders, [](const Contender& one) { return !one.is_put_off; });
    if (!contenders.empty()) put_off_.push_back(std::move(contenders));
    return has_left;
  }

  /// For a pattern with no whole instance: the variant whose broken ones explain the most.
  void add_nearest(const Wanted& wanted) {
    constexpr size_t most_tried = 1024;
    size_t tried = 0;
    int64_t best_score = 0;
    Contender best;
    for (size_t group = 0; group < groups_.size() && tried < most_tried; ++group) {
      const Possible nearly = nearly_possible_on(groups_[group]);
      for (const Variant& variant : variants_of(wanted, groups_[group], nearly))
        for (Contender& one : tried++ < most_tried
                                  ? contenders_of(wanted.pattern, groups_[group], variant, nearly)
                                  : std::vector<Contender>()) {
          one.trips = mend(one.scanner->layout, {}, [&](uint32_t item) { return claims_.is_free(item); },
                           {gap_, true});
          int64_t score = 0;
          for (const Trip& trip : one.trips) score += std::ssize(trip.items) - 2 * std::ssize(trip.breaks);
          if (score <= best_score || takes_little(one)) continue;
          best_score = score;
          best = std::move(one);
        }
    }
    if (best_score > 0) enter_instances(claims_, best);
  }

  /// In a large group, a message that never occurs must at least have one in the other direction.
  Possible nearly_possible_on(const Group& group) const {
    constexpr size_t largest = 64;  // past this, too many variants would pass
    if (group.ranks.size() <= largest) return [](int, int, const Condition&) { return true; };
    return [this, &group](int from, int to, const Condition& condition) {
      return is_open(channel_in(group, from, to, condition)) ||
             is_open(channel_in(group, to, from, condition));
    };
  }

  Claims& claims_;
  const EventGraph& graph_;
  std::deque<Group> groups_;
  std::vector<Wanted> wanted_;
  uint32_t gap_;
  int regroupings_ = 8;  ///< that are left
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<Candidate>, std::greater<>> tiers_;
  std::vector<std::vector<Contender>> put_off_;
  std::map<int64_t, std::vector<size_t>, std::greater<>>
      waiting_;  ///< groups, by their heaviest possible variant
};

}  // namespace

SearchOptions whole_library(const Library& library) {
  SearchOptions options;
  for (const Pattern& pattern : library.patterns())
    if (!pattern.is_part) (pattern.is_builtin ? options.others : options.own).push_back({&pattern});
  return options;
}

Matches search(const EventGraph& graph, const SearchOptions& options) {
  const std::vector<Group> groups = find_groups(graph);
  std::vector<bool> may_break(graph.trace.sites.size(), options.finds_breaks);
  // Only the whole reading shows which lines are regular. One that has breaks on others is made again.
  for (int attempt = 1;; ++attempt) {
    constexpr int most_attempts = 3;
    if (attempt == most_attempts) may_break.assign(may_break.size(), false);
    Claims claims(graph, may_break);
    for (const auto* chosen : {&options.expected, &options.own})
      if (!chosen->empty()) Round(claims, groups, *chosen, options.gap).run_chosen();
    const size_t chosen = claims.matches.placed.size();
    Round(claims, groups, options.others, options.gap).run_library();
    if (settle_breaks(claims, chosen, may_break)) return std::move(claims.matches);
  }
}

}  // namespace rankscope::patterns
