#include "features/patterns/search.hpp"

#include <mutex>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "features/patterns/sweep.hpp"

namespace rankscope::patterns {
namespace {

bool overlap(Range a, Range b) { return a.low <= b.high && b.low <= a.high; }

/// Gives out the free items to one list of patterns, heaviest variant first.
class Round {
 public:
  Round(Claims& claims, std::vector<Wanted> wanted, Breaks breaks, bool binds_lines = true)
      : claims_(claims), wanted_(std::move(wanted)), breaks_(breaks), binds_lines_(binds_lines) {}

  /// Searches on those groups that are new.
  void run(const std::vector<Group>& groups) {
    add_candidates(groups);
    // What a pattern leaves of its lines may show a new group, such as a coarser level of a grid.
    while (!tiers_.empty())
      if (run_tier(tiers_.extract(tiers_.begin()).mapped()) && regroupings_-- > 0)
        add_candidates(find_groups(graph_, claims_.owners));
  }

  void run_put_off(Breaks breaks) {
    for (Contenders& tier : put_off_) sweep(claims_, tier, breaks, true);
  }

  /// For a pattern with no whole instance.
  void add_nearest(const Wanted& wanted, const std::vector<Group>& groups) {
    constexpr size_t most_tried = 1024;
    constexpr size_t largest = 64;  // past this, a message that never occurs must have one the other way
    Contenders contenders;
    for (const Group& group : groups) {
      const Possible nearly = [&](int from, int to, const Condition& condition) {
        return group.ranks.size() <= largest || claims_.is_open(channel_in(group, from, to, condition)) ||
               claims_.is_open(channel_in(group, to, from, condition));
      };
      if (contenders.size() >= most_tried) break;
      for (const Variant& variant : variants_of(wanted, group, nearly))
        if (contenders.size() < most_tried)
          for (const auto& built : build(*wanted.pattern, group, variant, nearly))
            contenders.push_back(contender_of(wanted, group, built));
    }
    mend_nearest(claims_, contenders);
  }

 private:
  using Groups = std::vector<const Group*>;
  using References = std::vector<std::shared_ptr<const Built>>;

  /// A variant that is possible on some groups, which have the same traffic.
  struct Candidate {
    const Wanted* wanted;
    Variant variant;
    std::shared_ptr<Groups> groups;  ///< those with no messages left drop out
  };

  std::vector<const Channel*> open_channels(const Group& group) const {
    std::vector<const Channel*> channels = channels_within(graph_, group);
    std::erase_if(channels, [&](const Channel* one) { return !claims_.is_open(one); });
    return channels;
  }

  const Channel* channel_in(const Group& group, int source, int destination,
                            const Condition& condition) const {
    return graph_.channel(group.ranks[source], group.ranks[destination], group.communicator,
                          condition.is_one_sided());
  }

  Possible possible_on(const Group& group) const {
    return [this, &group](int source, int destination, const Condition& condition) {
      const Channel* channel = channel_in(group, source, destination, condition);
      return claims_.is_open(channel) && overlap(channel->tags, condition.tag) &&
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
      claims_.too_large.insert(pattern.name);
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

  References build(const Pattern& pattern, const Group& group, const Variant& variant,
                   const Possible& possible) const {
    const auto size = static_cast<int>(group.ranks.size());
    References references;
    for (Built& built :
         within_limits(pattern, [&] { return build_references(pattern, size, variant, possible); }))
      references.push_back(std::make_shared<Built>(std::move(built)));
    return references;
  }

  std::unique_ptr<Contender> contender_of(const Wanted& wanted, const Group& group,
                                          const std::shared_ptr<const Built>& built) const {
    auto one = std::make_unique<Contender>(claims_, group, built);
    one->pattern = wanted.pattern;
    one->is_bound = binds_lines_ && wanted.pattern->is_builtin && built->reference.blocks.empty();
    return one;
  }

  void add_candidates(const std::vector<Group>& groups) {
    std::map<std::vector<int64_t>, Groups> by_traffic;
    for (const Group& given : groups) {
      const auto [group, is_new] = groups_.insert(given);
      if (!is_new) continue;
      std::unordered_map<int, int> places;
      for (const int rank : group->ranks) places.emplace(rank, places.size());
      std::vector<int64_t> traffic{std::ssize(group->ranks)};
      for (const Channel* one : open_channels(*group))
        traffic.insert(traffic.end(),
                       {places[one->source], places[one->destination], one->is_one_sided ? 1 : 0,
                        one->tags.low, one->tags.high, one->bytes.low, one->bytes.high});
      by_traffic[traffic].push_back(&*group);
    }
    std::vector<Candidate> jobs;
    for (auto& [traffic, some] : by_traffic)
      for (const auto alike = std::make_shared<Groups>(std::move(some)); const Wanted& wanted : wanted_)
        jobs.push_back({&wanted, {}, alike});
    const auto found = map_in_parallel(jobs.size(), [&](size_t job) {
      const Group& group = *jobs[job].groups->front();
      return variants_of(*jobs[job].wanted, group, possible_on(group));
    });
    for (size_t job = 0; job < jobs.size(); ++job)
      for (const Variant& variant : found[job])
        tiers_[variant.weight].push_back({jobs[job].wanted, variant, jobs[job].groups});
  }

  /// Whether the lines of its instances have messages left.
  bool run_tier(const std::vector<Candidate>& tier) {
    // Communicators go one by one, which keeps few contenders in memory.
    std::map<CommId, std::vector<std::pair<const Group*, size_t>>> entrants;
    std::set<const Groups*> checked;
    for (size_t index = 0; index < tier.size(); ++index) {
      if (breaks_ != Breaks::expected && checked.insert(tier[index].groups.get()).second)
        std::erase_if(*tier[index].groups, [&](const Group* group) { return open_channels(*group).empty(); });
      for (const Group* group : *tier[index].groups) entrants[group->communicator].emplace_back(group, index);
    }
    const auto references = map_in_parallel(tier.size(), [&](size_t index) {
      const auto& [wanted, variant, groups] = tier[index];
      if (groups->empty()) return References();
      return build(*wanted->pattern, *groups->front(), variant,
                   groups->size() == 1 ? possible_on(*groups->front()) : Possible());
    });
    bool has_left = false;
    for (auto& [communicator, some] : entrants) {
      std::ranges::stable_sort(some, {}, [&](const auto& one) {
        return std::tuple_cat(std::tuple(tier[one.second].wanted), one.first->precedence());
      });
      // Two exchanges may be interleaved, as sizes and data are. The second shows once the first is taken.
      std::vector<bool> is_taken;  // by line
      for (bool goes_on = true; std::exchange(goes_on, false);) {
        Contenders contenders;
        for (const auto& [group, index] : some)
          for (const auto& built :
               is_taken.empty() || !open_channels(*group).empty() ? references[index] : References()) {
            auto one = contender_of(*tier[index].wanted, *group, built);
            one->shunned = is_taken;
            if (bar_lines_ahead(*one)) contenders.push_back(std::move(one));
          }
        const size_t known = claims_.placed.size();
        has_left |= sweep(claims_, contenders, breaks_, false);
        if (!contenders.empty()) put_off_.push_back(std::move(contenders));
        for (const Placed& placed : std::span(claims_.placed).subspan(known))
          for (const auto& [line, each] : placed.count > 0 ? placed.lines : LineCounts()) {
            is_taken.resize(graph_.sites.size());
            goes_on |= !is_taken[line];
            is_taken[line] = true;
          }
      }
    }
    return has_left;
  }

  Claims& claims_;
  const EventGraph& graph_ = claims_.graph;
  std::vector<Wanted> wanted_;
  const Breaks breaks_;
  const bool binds_lines_;
  std::set<Group> groups_;
  int regroupings_ = 8;  ///< that are left
  mutable std::mutex mutex_;
  std::map<int64_t, std::vector<Candidate>, std::greater<>> tiers_;
  std::vector<Contenders> put_off_;
};

/// A pattern that the user chose is sought harder while it is not found.
void search_chosen(Claims& claims, const std::vector<Group>& groups, std::vector<Wanted> wanted) {
  for (const bool binds_lines : {true, false}) {
    if (wanted.empty()) return;
    Round round(claims, wanted, Breaks::expected, binds_lines);
    round.run(groups);
    round.run_put_off(Breaks::expected);
    std::erase_if(wanted, [&](const Wanted& one) { return claims.has(one); });
    for (const Wanted& one : binds_lines ? std::vector<Wanted>() : wanted) round.add_nearest(one, groups);
  }
}

/// Without the instances that were given up.
Matches finish(Claims& claims) {
  const auto is_gone = [](const Instance& instance) { return instance.placed == Claims::gone; };
  std::erase_if(claims.breaks, [&](const Break& fault) { return is_gone(claims.instances[fault.instance]); });
  for (const Break& fault : claims.breaks) claims.instances[fault.instance].broken = true;
  if (std::ranges::any_of(claims.instances, is_gone)) {
    std::vector<InstanceId> numbers;
    numbers.reserve(claims.instances.size());
    for (InstanceId next(0); const Instance& instance : claims.instances)
      numbers.push_back(is_gone(instance) ? InstanceId() : std::exchange(next, InstanceId(next + 1)));
    for (InstanceId& owner : claims.owners) owner = owner.exists() ? numbers[owner] : owner;
    for (Break& fault : claims.breaks) fault.instance = numbers[fault.instance];
    std::erase_if(claims.instances, is_gone);
  }
  return std::move(static_cast<Matches&>(claims));
}

}  // namespace

SearchOptions whole_library(const Library& library) {
  SearchOptions options{.drops_fragments = true};
  for (const Pattern& pattern : library.patterns())
    if (!pattern.is_part) (pattern.is_builtin ? options.others : options.own).push_back({&pattern});
  return options;
}

Matches search(const EventGraph& graph, const SearchOptions& options) {
  const std::vector<Group> groups = find_groups(graph);
  Claims claims(graph, options.gap);
  search_chosen(claims, groups, options.expected);
  search_chosen(claims, groups, options.own);
  const size_t chosen = claims.placed.size();
  Round library(claims, options.others, Breaks::rare);
  library.run(groups);
  if (options.drops_fragments) drop_fragments(claims, chosen);  // a ring may need what they hold
  std::vector<Wanted> rings = options.others;
  std::erase_if(rings, [](const Wanted& one) { return one.pattern->name != "ring"; });
  Round circles(claims, rings, Breaks::rare);
  if (!rings.empty() && claims.has_free_messages()) circles.run(find_circles(graph, claims.owners));
  settle_breaks(claims, chosen);
  for (Round* round : {&library, &circles}) round->run_put_off(Breaks::none);
  if (options.drops_fragments) drop_fragments(claims, chosen);
  return finish(claims);
}

}  // namespace rankscope::patterns
