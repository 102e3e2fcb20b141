// A loop sends equally often on each of its channels, or a multiple of that. So the common divisor of the
// counts gives the number of iterations, and the first iteration gives the pattern.

#include "features/patterns/suggestions.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "base/text.hpp"
#include "features/patterns/groups.hpp"
#include "features/patterns/pattern_text.hpp"

namespace rankscope::patterns {
namespace {

constexpr int64_t fewest_iterations = 3;
constexpr size_t most_suggestions = 20;
constexpr size_t most_attempts = 100;
constexpr size_t longest_name = 40;

/// The unexplained messages of one site on one channel.
struct PairTraffic {
  const Channel* channel = nullptr;
  std::vector<ItemId> items;

  int64_t count() const { return std::ssize(items); }
  int64_t per_iteration(int64_t iterations) const { return (count() + iterations / 2) / iterations; }
};

/// Those of one site on one communicator.
struct Traffic {
  SiteId site;
  std::vector<PairTraffic> pairs;
  std::string tag, bytes;  ///< as conditions, if all its messages agree on them
};

/// Traffic that is taken to come from one loop.
struct Loop {
  int64_t iterations = 0;
  std::vector<const Traffic*> parts;

  int64_t messages() const {
    int64_t sum = 0;
    for (const Traffic* part : parts)
      for (const PairTraffic& pair : part->pairs) sum += pair.count();
    return sum;
  }
};

/// One end of the message that is `nth` between its ranks in each iteration.
struct End {
  const Traffic* traffic;
  const PairTraffic* pair;
  int64_t nth;
  bool sends;

  ItemId item(int64_t iteration, int64_t iterations) const {
    return pair->items[iteration * pair->per_iteration(iterations) + nth];
  }
  int peer() const { return sends ? pair->channel->destination : pair->channel->source; }
};

void find_conditions(const EventGraph& graph, Traffic& traffic) {
  const PairTraffic& front = traffic.pairs.front();
  const Envelope& first = graph.envelope(*front.channel, graph.items[front.items.front()]);
  bool same_tag = true, same_bytes = true;
  for (const PairTraffic& pair : traffic.pairs) {
    for (const ItemId item : pair.items) {
      const Envelope& envelope = graph.envelope(*pair.channel, graph.items[item]);
      same_tag &= envelope.tag == first.tag;
      same_bytes &= envelope.bytes == first.bytes;
    }
  }
  if (same_tag) traffic.tag = fmt::format(" tag {}", first.tag);
  if (same_bytes) traffic.bytes = fmt::format(" bytes {}", first.bytes);
}

std::vector<Traffic> unexplained_traffic(const EventGraph& graph, const Matches& matches) {
  std::vector<Traffic> all;
  std::unordered_map<uint64_t, size_t> indexes;
  for (const Channel& channel : graph.channels) {
    if (channel.is_collective() || channel.is_one_sided) continue;
    for (ItemId item(channel.begin); item < channel.end; ++item) {
      if (matches.owners[item].exists()) continue;
      const SiteId site = graph.items[item].site;
      const auto [at, is_new] = indexes.try_emplace(uint64_t{channel.communicator} << 32 | site, all.size());
      if (is_new) all.emplace_back().site = site;
      std::vector<PairTraffic>& pairs = all[at->second].pairs;
      if (pairs.empty() || pairs.back().channel != &channel) pairs.emplace_back().channel = &channel;
      pairs.back().items.push_back(item);
    }
  }
  for (Traffic& traffic : all) find_conditions(graph, traffic);
  return all;
}

/// The greatest divisor of all counts, or of all but one that is near a multiple of it.
int64_t iterations_of(const std::vector<PairTraffic>& pairs) {
  std::vector<int64_t> divisor_from(pairs.size() + 1);
  for (size_t index = pairs.size(); index-- > 0;)
    divisor_from[index] = std::gcd(divisor_from[index + 1], pairs[index].count());
  int64_t best = divisor_from[0], divisor_before = 0;
  for (size_t index = 0; index < pairs.size(); ++index) {
    const PairTraffic& pair = pairs[index];
    const int64_t iterations = std::gcd(divisor_before, divisor_from[index + 1]);
    if (iterations > best &&
        std::abs(pair.count() - pair.per_iteration(iterations) * iterations) <= iterations / 8)
      best = iterations;
    divisor_before = std::gcd(divisor_before, pair.count());
  }
  return best;
}

std::vector<Loop> find_loops(const Trace& trace, const std::vector<Traffic>& all) {
  std::map<std::tuple<uint32_t, std::string_view, int64_t>, Loop> by_function;
  for (const Traffic& traffic : all) {
    const int64_t iterations = iterations_of(traffic.pairs);
    if (iterations < fewest_iterations) continue;
    Loop& loop = by_function[{traffic.pairs[0].channel->communicator, trace.location_of(traffic.site).caller,
                              iterations}];
    loop.iterations = iterations;
    loop.parts.push_back(&traffic);
  }
  std::vector<Loop> loops;
  loops.reserve(by_function.size());
  for (auto& entry : by_function) loops.push_back(std::move(entry.second));
  return loops;
}

/// One iteration of a loop, and how well the others agree with it.
struct Iteration {
  std::map<int, Role> roles;  ///< by rank, and with ranks as peers
  int64_t messages = 0;
  int64_t repeats = 0;
  int64_t gap = 0;        ///< the most unrelated events that a rank has within an iteration
  bool overlaps = false;  ///< some rank begins an iteration before it has ended the last
};

uint32_t step_of(const EventGraph& graph, const End& end, ItemId item) {
  return end.sends ? graph.items[item].send_step : graph.items[item].receive_step;
}

/// Whether the ends, sorted as in the first iteration, keep that order in all.
bool follow_iterations(const EventGraph& graph, const std::vector<End>& ends, int64_t iterations,
                       Iteration& found) {
  bool in_order = true;
  int64_t last_iteration_ended = 0;
  for (int64_t iteration = 0; iteration < iterations && !ends.empty(); ++iteration) {
    int64_t low = INT64_MAX, high = 0;
    for (const End& end : ends) {
      const int64_t step = step_of(graph, end, end.item(iteration, iterations));
      in_order &= step >= high;
      low = std::min(low, step);
      high = std::max(high, step);
    }
    found.overlaps |= low < last_iteration_ended;
    found.gap = std::max(found.gap, high - low + 1 - std::ssize(ends));
    last_iteration_ended = high;
  }
  return in_order;
}

Role role_of(const EventGraph& graph, std::vector<End> ends, int64_t iterations, Iteration& found) {
  const auto first_step = [&](const End& end) { return step_of(graph, end, end.item(0, iterations)); };
  Role role;
  std::ranges::sort(ends, {}, [&](const End& end) { return std::pair(end.sends, end.item(0, iterations)); });
  for (const End& end : ends) {
    const Action action{.sends = end.sends,
                        .peer = end.peer(),
                        .conditions = end.traffic->tag + (end.sends ? end.traffic->bytes : ""),
                        .step = first_step(end)};
    // Receives pair with sends by their place in the text, so those from one rank cannot be swapped there.
    if (!role.actions.empty()) {
      const Action& last = role.actions.back();
      role.in_order &= last.sends != action.sends || last.peer != action.peer || last.step <= action.step;
    }
    role.actions.push_back(action);
  }
  // Past a stray or missing message, a position no longer tells the iteration.
  role.in_order &=
      std::erase_if(ends, [&](const End& end) { return end.pair->count() % iterations != 0; }) == 0;
  std::ranges::stable_sort(ends, {}, first_step);
  role.in_order &= follow_iterations(graph, ends, iterations, found);
  return role;
}

/// Nothing if a rank does too much in it.
std::optional<Iteration> iteration_of(const EventGraph& graph, const Loop& loop) {
  Iteration iteration;
  iteration.repeats = loop.iterations;
  std::map<int, std::vector<End>> ends;
  for (const Traffic* part : loop.parts) {
    for (const PairTraffic& pair : part->pairs) {
      const int64_t count = pair.per_iteration(loop.iterations);
      for (int64_t nth = 0; nth < count; ++nth) {
        for (const bool sends : {true, false}) {
          std::vector<End>& list = ends[sends ? pair.channel->source : pair.channel->destination];
          if (list.size() == most_statements) return std::nullopt;
          list.push_back({.traffic = part, .pair = &pair, .nth = nth, .sends = sends});
        }
      }
      iteration.messages += count;
      if (count > 0) iteration.repeats = std::min(iteration.repeats, pair.count() / count);
    }
  }
  for (auto& [rank, list] : ends)
    iteration.roles[rank] = role_of(graph, std::move(list), loop.iterations, iteration);
  return iteration;
}

/// Among equals, one whose places follow the ranks is the easiest to read.
const Group* smallest_group(const std::vector<Group>& groups, CommId communicator,
                            const Iteration& iteration) {
  const auto cost = [](const Group& group) {
    return std::pair(group.ranks.size(), !std::ranges::is_sorted(group.ranks));
  };
  const Group* best = nullptr;
  for (const Group& group : groups) {
    if (group.communicator != communicator || group.ranks.size() < iteration.roles.size()) continue;
    const auto held =
        std::ranges::count_if(group.ranks, [&](int rank) { return iteration.roles.contains(rank); });
    if (held == std::ssize(iteration.roles) && (best == nullptr || cost(group) < cost(*best))) best = &group;
  }
  return best;
}

std::vector<Role> roles_on(const Group& group, const Iteration& iteration) {
  std::unordered_map<int, int> places;
  for (int place = 0; place < std::ssize(group.ranks); ++place) places[group.ranks[place]] = place;
  std::vector<Role> roles(group.ranks.size());
  for (const auto& [rank, role] : iteration.roles) {
    roles[places.at(rank)] = role;
    for (Action& action : roles[places.at(rank)].actions) action.peer = places.at(action.peer);
  }
  return roles;
}

/// The number keeps it from hiding a built-in pattern, or being a keyword.
std::string name_after(std::string_view caller, size_t number) {
  std::string name = lower_case(caller.substr(0, std::min(caller.find('('), longest_name)));
  const auto is_letter = [](char c) { return 'a' <= c && c <= 'z'; };
  std::ranges::replace_if(name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  return fmt::format("{}_{}", !name.empty() && is_letter(name[0]) ? name : "unnamed", number);
}

/// Without a name yet, and with only the pattern's body as its source.
std::optional<Suggestion> draft(const std::vector<Group>& groups, const Loop& loop,
                                const Iteration& iteration) {
  const Traffic& first = *loop.parts[0];
  const Group* group = smallest_group(groups, first.pairs[0].channel->communicator, iteration);
  const auto body = group != nullptr ? write_roles(roles_on(*group, iteration)) : std::nullopt;
  if (!body) return std::nullopt;
  Suggestion made;
  for (const auto& entry : iteration.roles) made.ranks.push_back(entry.first);
  made.repeats = iteration.repeats;
  made.messages = iteration.repeats * iteration.messages;
  made.site = first.site;
  if (iteration.gap > SearchOptions{}.gap)
    made.source = fmt::format("  # Search with --gap {}.\n", iteration.gap);
  made.source += fmt::format("  require size == {}\n{}", group->ranks.size(), *body);
  return made;
}

void complete(const Trace& trace, Suggestion& made, size_t number) {
  const Location& location = trace.location_of(made.site);
  const auto site = location.site();
  made.name = name_after(location.caller, number);
  made.source = fmt::format("# Seen {} on {}{}.\npattern {} {{\n{}}}\n", show_count(made.repeats, "time"),
                            show_ranks(made.ranks), site ? ", sent from " + printable(*site) : "", made.name,
                            made.source);
}

}  // namespace

std::vector<Suggestion> suggest_patterns(const EventGraph& graph, const Matches& matches) {
  const std::vector<Traffic> traffic = unexplained_traffic(graph, matches);
  std::multimap<int64_t, Loop, std::greater<>> loops;
  for (const Loop& loop : find_loops(graph.trace, traffic)) loops.emplace(loop.messages(), loop);
  if (loops.empty()) return {};

  const std::vector<Group> groups = find_groups(graph);
  std::vector<Suggestion> made;
  for (size_t attempt = 0; attempt < most_attempts && made.size() < most_suggestions && !loops.empty();
       ++attempt) {
    const Loop loop = std::move(loops.extract(loops.begin()).mapped());
    const bool is_merged = loop.parts.size() > 1;
    const std::optional<Iteration> iteration = iteration_of(graph, loop);
    const bool fits =
        iteration && !iteration->overlaps && (!is_merged || iteration->gap <= SearchOptions{}.gap);
    if (auto suggestion = fits ? draft(groups, loop, *iteration) : std::nullopt) {
      made.push_back(std::move(*suggestion));
    } else if (is_merged) {  // two loops of one function may have equally many iterations
      for (const Traffic* part : loop.parts) {
        const Loop alone{.iterations = loop.iterations, .parts = {part}};
        loops.emplace(alone.messages(), alone);
      }
    }
  }
  std::ranges::stable_sort(made, std::greater{}, &Suggestion::messages);
  for (size_t index = 0; index < made.size(); ++index) complete(graph.trace, made[index], index + 1);
  return made;
}

}  // namespace rankscope::patterns
