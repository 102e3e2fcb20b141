// A loop sends equally often on each of its channels, or a multiple of that. So the common divisor of the
// counts gives the number of iterations, and the first iteration gives the pattern.
#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "features/patterns/tables.hpp"

namespace rankscope::patterns {
namespace {

/// No rank of a suggestion does more than this, and no suggestion has more lines.
constexpr size_t most_statements = 200;

/// The unexplained messages of one site on one communicator.
struct Traffic {
  std::map<const Channel*, std::vector<uint32_t>> items;
  std::string tag, bytes;  ///< as conditions, if all agree on them
};

/// One end of a message that each iteration has.
struct Action {
  bool sends = false;
  uint32_t item = 0;  ///< in the first iteration
  int peer = 0;
  std::string conditions;
  std::vector<uint32_t> steps;  ///< in each iteration; past a stray or missing message there is no telling
};

int64_t per_iteration(int64_t count, int64_t iterations) { return (count + iterations / 2) / iterations; }

/// The greatest divisor of all counts, or of all but one that is near a multiple of it.
int64_t iterations_of(const Traffic& traffic) {
  std::vector<int64_t> divisors{0};  // of the counts before each
  for (const auto& [channel, items] : traffic.items)
    divisors.push_back(std::gcd(divisors.back(), std::ssize(items)));
  int64_t best = divisors.back(), of_later = 0;
  for (auto one = traffic.items.rbegin(); one != traffic.items.rend(); ++one) {
    divisors.pop_back();
    const int64_t count = std::ssize(one->second), iterations = std::gcd(divisors.back(), of_later);
    if (iterations > best &&
        std::abs(count - per_iteration(count, iterations) * iterations) <= iterations / 8)
      best = iterations;
    of_later = std::gcd(of_later, count);
  }
  return best;
}

/// What one rank does in an iteration.
struct Role {
  std::vector<Action> actions;
  bool in_order = true;
  int64_t gap = 0;        ///< the most unrelated events that it has within one
  bool overlaps = false;  ///< it begins one before it has ended the last

  void follow(size_t iterations) {
    // Receives pair with sends by their place in the text, so those from one rank cannot be swapped there.
    std::ranges::sort(actions, {}, [](const Action& one) { return std::pair(one.sends, one.item); });
    in_order = std::ranges::adjacent_find(actions, [](const Action& one, const Action& next) {
                 return one.sends == next.sends && one.peer == next.peer && one.steps[0] > next.steps[0];
               }) == actions.end();
    std::vector<const Action*> known;
    for (const Action& action : actions)
      if (action.steps.size() == iterations) known.push_back(&action);
    std::ranges::stable_sort(known, {}, [](const Action* one) { return one->steps[0]; });
    in_order &= known.size() == actions.size();
    for (uint32_t iteration = 0, ended = 0; iteration < iterations; ++iteration) {
      Stretch stretch;
      for (const Action* action : known) {
        in_order &= action->steps[iteration] >= stretch.last;
        stretch.add(action->steps[iteration]);
      }
      overlaps |= stretch.first < std::exchange(ended, stretch.last);
      gap = std::max(gap, stretch.length() - std::ssize(known));
    }
  }

  /// Its statements. With a `size`, peers are counted from `me`, the shorter way around the group.
  std::string text(const std::map<int, int>& places, int me, int size) const {
    std::multimap<std::tuple<uint32_t, bool, int>, std::string> lines;
    for (const Action& action : actions) {
      int peer = places.at(action.peer);
      if (size > 0) peer = (peer - me + size + (size - 1) / 2) % size - (size - 1) / 2;
      const std::string named = size == 0 ? std::to_string(peer)
                                : peer == 0
                                    ? "me"
                                    : fmt::format("(me {} {}) % size", peer > 0 ? '+' : '-', std::abs(peer));
      lines.emplace(std::tuple(in_order ? action.steps[0] : 0, !action.sends, peer),
                    fmt::format("{}{} {}{}\n", in_order ? "" : "  ", action.sends ? "send to" : "recv from",
                                named, action.conditions));
    }
    std::string all;
    for (const auto& [order, line] : lines) all += line;
    return in_order ? all : "any order {\n" + all + "}\n";
  }
};

/// An expression that holds on just these rising places, with a term for each evenly spaced run.
std::string condition_for(const std::vector<int>& places) {
  std::string text;
  for (size_t first = 0; first < places.size();) {
    const int stride = first + 1 < places.size() ? places[first + 1] - places[first] : 1;
    size_t last = first;
    while (last + 1 < places.size() && places[last + 1] - places[last] == stride) ++last;
    if (first > 0) text += " or ";
    if (last < first + 2) {
      text += fmt::format("me == {}", places[first++]);
      continue;
    }
    text += fmt::format("me >= {} and me <= {}", places[first], places[last]);
    if (stride > 1) text += fmt::format(" and me % {} == {}", stride, places[first] % stride);
    first = last + 1;
  }
  return text;
}

/// Places that act alike share their lines. Empty if it is too long to read.
std::string write_roles(const Group& group, const std::map<int, Role>& roles) {
  constexpr size_t longest_condition = 400;
  const auto size = static_cast<int>(group.ranks.size());
  std::map<int, int> places;
  for (const int rank : group.ranks) places.emplace(rank, places.size());
  std::map<std::string, std::vector<int>> relative, absolute;
  for (int me = 0; me < size; ++me) {
    if (!roles.contains(group.ranks[me])) continue;
    relative[roles.at(group.ranks[me]).text(places, me, size)].push_back(me);
    absolute[roles.at(group.ranks[me]).text(places, me, 0)].push_back(me);
  }
  // The branch with the most places comes last, so that it can be the `else`.
  std::map<std::pair<size_t, std::vector<int>>, std::string> branches;
  for (const auto& [lines, some] : relative.size() < absolute.size() ? relative : absolute)
    branches[{some.size(), some}] = lines;
  const bool is_plain = branches.size() == 1 && std::ssize(roles) == size;
  std::string text;
  for (const auto& [some, lines] : branches) {
    const bool is_rest = std::ssize(roles) == size && &lines == &branches.rbegin()->second;
    const std::string condition = is_rest ? "" : "if " + condition_for(some.second) + " ";
    if (!is_plain) text += fmt::format("  {}{}{{\n", text.empty() ? "" : "} else ", condition);
    for (const std::string_view line : split(trimmed(lines), '\n'))
      text += fmt::format("{}{}\n", is_plain ? "  " : "    ", line);
    if (condition.size() > longest_condition ||
        std::cmp_greater(std::ranges::count(text, '\n'), most_statements))
      return "";
  }
  return is_plain ? text : text + "  }\n";
}

/// Of traffic that is taken to come from one loop; without a name yet, and with only the body as its source.
std::optional<Suggestion> draft(const EventGraph& graph, const std::vector<Group>& groups, int64_t iterations,
                                std::span<const Traffic* const> parts) {
  const auto& [first_channel, first_items] = *parts.front()->items.begin();
  Suggestion made{.repeats = iterations, .site = graph.site_of(first_items.front())};
  std::map<int, Role> roles;
  for (const Traffic* part : parts)
    for (const auto& [channel, items] : part->items)
      for (int64_t nth = 0, each = per_iteration(std::ssize(items), iterations); nth < each;
           ++nth, ++made.messages) {
        made.repeats = std::min(made.repeats, std::ssize(items) / each);
        for (const bool sends : {true, false}) {
          std::vector<Action>& actions = roles[sends ? channel->source : channel->destination].actions;
          if (actions.size() == most_statements) return std::nullopt;
          actions.push_back({sends, items[nth], sends ? channel->destination : channel->source,
                             part->tag + (sends ? part->bytes : "")});
          for (int64_t at = nth; at < (std::ssize(items) == each * iterations ? std::ssize(items) : each);
               at += each)
            actions.back().steps.push_back(sends ? graph.items[items[at]].send_step
                                                 : graph.items[items[at]].receive_step);
        }
      }
  made.messages *= made.repeats;
  int64_t gap = SearchOptions{}.gap;
  for (auto& [rank, role] : roles) {
    role.follow(iterations);
    if (role.overlaps || (parts.size() > 1 && role.gap > gap)) return std::nullopt;
    gap = std::max(gap, role.gap);
    made.ranks.push_back(rank);
  }
  // Of the smallest groups that hold it, the first is the easiest to read.
  const Group* best = nullptr;
  for (const Group& group : groups)
    if (group.communicator == first_channel->communicator &&
        (best == nullptr || group.ranks.size() < best->ranks.size()) &&
        std::ranges::count_if(group.ranks, [&](int rank) { return roles.contains(rank); }) ==
            std::ssize(roles))
      best = &group;
  const std::string body = best == nullptr ? "" : write_roles(*best, roles);
  if (body.empty()) return std::nullopt;
  if (gap > SearchOptions{}.gap) made.source = fmt::format("  # Search with --gap {}.\n", gap);
  made.source += fmt::format("  require size == {}\n{}", best->ranks.size(), body);
  return made;
}

/// The number in its name keeps it from hiding a built-in pattern, or being a keyword.
void complete(const Location& location, Suggestion& made, size_t number) {
  constexpr size_t longest_name = 40;
  std::string name = lower_case(location.caller.substr(0, std::min(location.caller.find('('), longest_name)));
  const auto is_letter = [](char c) { return 'a' <= c && c <= 'z'; };
  std::ranges::replace_if(name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  made.name = fmt::format("{}_{}", !name.empty() && is_letter(name[0]) ? name : "unnamed", number);
  const auto site = location.site();
  made.source = fmt::format("# Seen {} on {}{}.\npattern {} {{\n{}}}\n", show_count(made.repeats, "time"),
                            show_ranks(made.ranks), site ? ", sent from " + printable(*site) : "", made.name,
                            made.source);
}

std::map<std::pair<CommId, SiteId>, Traffic> unexplained_traffic(const EventGraph& graph,
                                                                 const Matches& matches) {
  std::map<std::pair<CommId, SiteId>, Traffic> all;
  std::map<const Traffic*, const Envelope*> firsts;
  for (const Channel& channel : graph.channels)
    for (uint32_t item = channel.begin; item < channel.end; ++item) {
      if (channel.is_collective() || channel.is_one_sided || matches.owners[item].exists()) continue;
      Traffic& traffic = all[{channel.communicator, graph.site_of(item)}];
      const Envelope& sent = graph.envelope(channel, item);
      const auto [first, is_first] = firsts.try_emplace(&traffic, &sent);
      if (is_first) traffic = {{}, fmt::format(" tag {}", sent.tag), fmt::format(" bytes {}", sent.bytes)};
      if (sent.tag != first->second->tag) traffic.tag.clear();
      if (sent.bytes != first->second->bytes) traffic.bytes.clear();
      traffic.items[&channel].push_back(item);
    }
  return all;
}

}  // namespace

std::vector<Suggestion> suggest_patterns(const EventGraph& graph, const Matches& matches) {
  constexpr int64_t fewest_iterations = 3;
  constexpr size_t most_suggestions = 20, most_attempts = 100;
  const auto all = unexplained_traffic(graph, matches);
  std::map<std::tuple<CommId, std::string_view, int64_t>, std::pair<size_t, std::vector<const Traffic*>>>
      loops;
  for (const auto& [key, traffic] : all)
    if (const int64_t iterations = iterations_of(traffic); iterations >= fewest_iterations) {
      auto& [messages, parts] = loops[{key.first, graph.trace.location_of(key.second).caller, iterations}];
      for (const auto& [channel, items] : traffic.items) messages += items.size();
      parts.push_back(&traffic);
    }
  std::multimap<size_t, std::pair<int64_t, std::span<const Traffic* const>>, std::greater<>> due;
  for (const auto& [key, loop] : loops) due.insert({loop.first, {std::get<2>(key), loop.second}});

  const std::vector<Group> groups = due.empty() ? std::vector<Group>() : find_groups(graph);
  std::vector<Suggestion> made;
  for (size_t attempt = 0; attempt < most_attempts && !due.empty(); ++attempt) {
    const auto next = due.extract(due.begin());
    const auto [iterations, parts] = next.mapped();
    if (auto suggestion = draft(graph, groups, iterations, parts))
      made.push_back(std::move(*suggestion));
    else  // two loops of one function may have equally many iterations
      for (size_t at = 0; at < parts.size() && parts.size() > 1; ++at)
        due.insert({next.key() / parts.size(), {iterations, parts.subspan(at, 1)}});
  }
  std::ranges::stable_sort(made, std::greater{}, &Suggestion::messages);
  made.resize(std::min(made.size(), most_suggestions));
  for (size_t index = 0; index < made.size(); ++index)
    complete(graph.trace.location_of(made[index].site), made[index], index + 1);
  return made;
}

}  // namespace rankscope::patterns
