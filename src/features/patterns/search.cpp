#include "features/patterns/search.hpp"

#include <map>
#include <mutex>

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
      : claims_(claims), graph_(claims.graph), groups_(groups), wanted_(wanted), gap_(gap) {}

  /// Most groups have nothing left by the time that their size comes up, so the library waits with each
  /// until a variant could be as heavy: it has at most 4 messages a channel.
  void run_library() {
    constexpr int64_t most_per_channel = 4;
    std::map<int64_t, std::vector<size_t>, std::greater<>> waiting;
    for (size_t group = 0; group < groups_.size(); ++group)
      waiting[most_per_channel * count_free_channels(groups_[group])].push_back(group);
    for (auto& [bound, due] : waiting) {
      while (!tiers_.empty() && tiers_.begin()->first > bound) run_tier(false);
      std::erase_if(due, [&](size_t group) { return count_free_channels(groups_[group]) == 0; });
      add_candidates(due);
    }
    while (!tiers_.empty()) run_tier(false);
  }

  void run_chosen() {
    std::vector<size_t> all(groups_.size());
    for (size_t group = 0; group < all.size(); ++group) all[group] = group;
    add_candidates(all);
    while (!tiers_.empty()) run_tier(true);
    for (size_t wanted = 0; wanted < wanted_.size(); ++wanted)
      if (std::ranges::count(claims_.matches.placed, wanted_[wanted].pattern, &Placed::pattern) == 0)
        add_nearest(wanted);
  }

 private:
  int64_t count_free_channels(const Group& group) const {
    std::vector<int> sorted = group.ranks;
    std::ranges::sort(sorted);
    int64_t count = 0;
    for (const int rank : sorted) {
      const auto from =
          std::ranges::equal_range(graph_.channels, static_cast<unsigned>(rank), {},
                                   [](const Channel& one) { return static_cast<unsigned>(one.source); });
      if (from.size() > sorted.size()) {
        count += std::ranges::count_if(
            sorted, [&](int other) { return is_open(graph_.channel(rank, other, group.communicator)); });
      } else {
        count += std::ranges::count_if(from, [&](const Channel& one) {
          return one.communicator == group.communicator && is_open(&one) &&
                 std::ranges::binary_search(sorted, one.destination);
        });
      }
    }
    return count;
  }

  bool is_open(const Channel* channel) const {
    return channel != nullptr && claims_.free[graph_.index_of(*channel)] > 0;
  }

  const Channel* channel_in(const Group& group, int source, int destination) const {
    return graph_.channel(group.ranks[source], group.ranks[destination], group.communicator);
  }

  Possible possible_on(const Group& group) const {
    return [this, &group](int source, int destination, const Condition& condition) {
      const Channel* channel = channel_in(group, source, destination);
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

  std::vector<Variant> variants_of(size_t index, const Group& group, const Possible& possible) const {
    const Wanted& wanted = wanted_[index];
    const auto size = static_cast<int>(group.ranks.size());
    if (wanted.size && *wanted.size != size) return {};
    std::vector<Variant> variants =
        within_limits(*wanted.pattern, [&] { return find_variants(*wanted.pattern, size, possible); });
    std::erase_if(variants,
                  [&](const Variant& variant) { return !wanted.accepts(size, variant.parameters); });
    return variants;
  }

  void add_candidates(const std::vector<size_t>& groups) {
    auto found = map_in_parallel(groups.size() * wanted_.size(), [&](size_t job) {
      const Group& group = groups_[groups[job / wanted_.size()]];
      return variants_of(job % wanted_.size(), group, possible_on(group));
    });
    for (size_t job = 0; job < found.size(); ++job)
      for (Variant& variant : found[job]) {
        const int64_t weight = variant.weight;
        tiers_[weight].push_back({job % wanted_.size(), groups[job / wanted_.size()], std::move(variant)});
      }
  }

  std::vector<Contender> contenders_of(const Candidate& candidate, const Possible& possible) const {
    const Group& group = groups_[candidate.group];
    const Pattern* pattern = wanted_[candidate.wanted].pattern;
    std::vector<Contender> contenders;
    for (Built& built : within_limits(*pattern, [&] {
           return build_references(*pattern, static_cast<int>(group.ranks.size()), candidate.variant,
                                   possible);
         })) {
      Layout layout(claims_, group, std::move(built.reference));
      contenders.push_back(
          {pattern, std::move(built.variant.parameters), std::make_unique<Scanner>(std::move(layout), gap_)});
    }
    return contenders;
  }

  void run_tier(bool were_chosen) {
    std::vector<Candidate> tier = std::move(tiers_.extract(tiers_.begin()).mapped());
    std::ranges::stable_sort(tier, {}, [](const Candidate& one) { return std::pair(one.wanted, one.group); });
    auto built = map_in_parallel(tier.size(), [&](size_t index) {
      return contenders_of(tier[index], possible_on(groups_[tier[index].group]));
    });
    std::vector<Contender> contenders;
    for (std::vector<Contender>& some : built)
      for (Contender& one : some)
        if (one.scanner->layout.is_possible()) contenders.push_back(std::move(one));
    if (contenders.empty()) return;
    sweep(claims_, contenders);
    std::ranges::stable_sort(contenders, std::greater(), &Contender::whole);
    for (Contender& one : contenders) {
      if (one.whole == 0) break;
      const std::vector<NearMiss> misses = find_near_misses(one.scanner->layout, one.placed, gap_);
      // What goes wrong more often than not is no break, but another pattern. Half an exchange is any
      // message.
      const size_t most =
          one.scanner->layout.plain_slots > 2 ? one.whole - 1 : std::min<size_t>(one.whole / 4, 2);
      if (were_chosen || misses.size() <= most)
        claim_near_misses(claims_, one.enrol(claims_.matches), misses);
    }
  }

  /// For a pattern with no whole instance: the variant whose near misses explain the most.
  void add_nearest(size_t wanted) {
    constexpr size_t most_tried = 1024;
    size_t tried = 0;
    int64_t best_score = 0;
    Contender best;
    std::vector<NearMiss> best_misses;
    for (size_t group = 0; group < groups_.size() && tried < most_tried; ++group) {
      const Possible nearly = nearly_possible_on(groups_[group]);
      for (Variant& variant : variants_of(wanted, groups_[group], nearly))
        for (Contender& one : tried++ < most_tried
                                  ? contenders_of({wanted, group, std::move(variant)}, nearly)
                                  : std::vector<Contender>()) {
          std::vector<NearMiss> misses = find_near_misses(one.scanner->layout, std::nullopt, gap_);
          int64_t score = 0;
          for (const NearMiss& miss : misses) score += std::ssize(miss.items) - 2 * std::ssize(miss.breaks);
          if (score <= best_score) continue;
          best_score = score;
          best = std::move(one);
          best_misses = std::move(misses);
        }
    }
    if (best_score > 0) claim_near_misses(claims_, best.enrol(claims_.matches), best_misses);
  }

  /// In a large group, a message that never occurs must at least have one in the other direction.
  Possible nearly_possible_on(const Group& group) const {
    constexpr size_t largest = 64;  // past this, too many variants would pass
    if (group.ranks.size() <= largest) return [](int, int, const Condition&) { return true; };
    return [this, &group](int from, int to, const Condition&) {
      return is_open(channel_in(group, from, to)) || is_open(channel_in(group, to, from));
    };
  }

  Claims& claims_;
  const EventGraph& graph_;
  const std::vector<Group>& groups_;
  const std::vector<Wanted>& wanted_;
  uint32_t gap_;
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<Candidate>, std::greater<>> tiers_;
};

}  // namespace

SearchOptions whole_library(const Library& library) {
  SearchOptions options;
  for (const Pattern& pattern : library.patterns())
    if (!pattern.is_part) (pattern.is_builtin ? options.others : options.first).push_back({&pattern});
  return options;
}

Matches search(const EventGraph& graph, const SearchOptions& options) {
  Claims claims(graph);
  const std::vector<Group> groups = find_groups(graph);
  Round(claims, groups, options.first, options.gap).run_chosen();
  Round(claims, groups, options.others, options.gap).run_library();
  add_strays(claims);
  return std::move(claims.matches);
}

}  // namespace rankscope::patterns
