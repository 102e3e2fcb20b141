#include "features/patterns/pattern_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace rankscope::patterns {
namespace {

constexpr size_t longest_condition = 400;

using Lines = std::vector<std::string>;

/// Places with the same lines.
struct Branch {
  Lines lines;
  std::vector<int> places;
};

enum class Peers : uint8_t { relative, absolute };

/// The shorter way around the group.
int distance(int from, int to, int size) {
  const int ahead = (to - from + size) % size;
  return 2 * ahead > size ? ahead - size : ahead;
}

std::string relative_peer(int steps) {
  return steps == 0 ? "me" : fmt::format("(me {} {}) % size", steps > 0 ? '+' : '-', std::abs(steps));
}

Lines lines_of(Role role, int place, int size, Peers peers) {
  const auto number = [&](const Action& action) {
    return peers == Peers::relative ? distance(place, action.peer, size) : action.peer;
  };
  std::ranges::stable_sort(role.actions, {}, [&](const Action& action) {
    return std::tuple(role.in_order ? action.step : 0, !action.sends, number(action));
  });
  Lines lines;
  for (const Action& action : role.actions) {
    const std::string peer =
        peers == Peers::relative ? relative_peer(number(action)) : std::to_string(action.peer);
    lines.push_back(fmt::format("{}{} {}{}", role.in_order ? "" : "  ",
                                action.sends ? "send to" : "recv from", peer, action.conditions));
  }
  if (!role.in_order) {
    lines.insert(lines.begin(), "any order {");
    lines.emplace_back("}");
  }
  return lines;
}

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

/// The one with the most places comes last, so that it can be the `else`.
std::vector<Branch> branches_of(const std::vector<Role>& roles, Peers peers) {
  const int size = static_cast<int>(roles.size());
  std::map<Lines, std::vector<int>> alike;
  for (int place = 0; place < size; ++place)
    alike[lines_of(roles[place], place, size, peers)].push_back(place);
  std::vector<Branch> branches;
  branches.reserve(alike.size());
  for (const auto& [lines, places] : alike) branches.push_back({.lines = lines, .places = places});
  std::ranges::sort(branches, {},
                    [](const Branch& branch) { return std::pair(branch.places.size(), branch.places[0]); });
  return branches;
}

std::string indented(const Lines& lines, std::string_view indent) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", indent, line);
  return text;
}

std::optional<std::string> write_branches(std::vector<Branch> branches) {
  if (branches.size() == 1) return indented(branches[0].lines, "  ");
  const bool some_idle =
      std::erase_if(branches, [](const Branch& branch) { return branch.lines.empty(); }) > 0;
  std::string text;
  size_t line_count = 0;
  for (const Branch& branch : branches) {
    const bool is_rest = !some_idle && &branch == &branches.back();
    const std::string condition = is_rest ? "" : "if " + condition_for(branch.places) + " ";
    line_count += branch.lines.size() + 1;
    if (line_count > most_statements || condition.size() > longest_condition) return std::nullopt;
    text +=
        fmt::format("  {}{}{{\n{}", text.empty() ? "" : "} else ", condition, indented(branch.lines, "    "));
  }
  return text + "  }\n";
}

}  // namespace

std::optional<std::string> write_roles(const std::vector<Role>& roles) {
  const std::vector<Branch> relative = branches_of(roles, Peers::relative);
  const std::vector<Branch> absolute = branches_of(roles, Peers::absolute);
  return write_branches(relative.size() < absolute.size() ? relative : absolute);
}

}  // namespace rankscope::patterns
