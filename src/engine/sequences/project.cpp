// Choosing states and entities by name, and the transforms `keep` and `merge`.
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

/// Only `*` is special, unlike in fnmatch: the names of functions hold brackets.
bool matches_stars(std::string_view pattern, std::string_view name) {
  const std::vector<std::string_view> parts = split(pattern, '*');
  if (parts.size() == 1 || !name.starts_with(parts.front())) return false;
  name.remove_prefix(parts.front().size());
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    const size_t found = name.find(parts[i]);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + parts[i].size());
  }
  return name.ends_with(parts.back());
}

std::string hint_for_name(const std::string& typed, std::vector<std::string> names) {
  constexpr size_t most = 8;
  if (std::string near = suggestion(typed, names); !near.empty() || names.empty()) return printable(near);
  for (std::string& name : names) name = recipe_word(name);
  if (names.size() > most) {
    names[most - 1] = fmt::format("{} more", names.size() - most + 1);
    names.resize(most);
  }
  return "; it has " + printable(show_list(names));
}

std::vector<bool> choose_by_name(const Transform& transform, std::string_view list,
                                 const std::vector<std::string>& names, std::string_view noun, Notes& notes) {
  std::vector<bool> chosen(names.size());
  std::vector<std::string> missing;
  const std::vector<std::string> patterns = listed_names(transform, list);
  for (const std::string& pattern : patterns) {
    const bool is_exact = std::ranges::find(names, pattern) != names.end();
    bool found = false;
    for (size_t i = 0; i < names.size(); ++i)
      if (is_exact ? names[i] == pattern : matches_stars(pattern, names[i])) chosen[i] = found = true;
    if (!found) missing.push_back(pattern);
  }
  for (const std::string& name : missing) {
    const std::string text =
        fmt::format("{}: this run has no {} '{}'", transform.place, noun, printable(name));
    if (missing.size() == patterns.size()) throw Error("{}{}", text, hint_for_name(name, names));
    const std::string near = printable(suggestion(name, names));
    notes.push_back(text + (near.empty() ? "." : near));
  }
  return chosen;
}

/// The chosen states, and any that has the name already, become one.
void unite_states(Sequences& sequences, std::vector<bool> chosen, const std::string& name) {
  for (size_t i = 0; i < chosen.size(); ++i)
    if (sequences.states[i].name == name) chosen[i] = true;
  const StateId united(std::ranges::find(chosen, true) - chosen.begin());
  sequences.states[united].name = name;
  if (std::ranges::count(chosen, true) == 1) return;
  sequences.states[united].cycle.clear();
  for (Sequence& sequence : sequences.entities) {
    for (Visit& visit : sequence.visits)
      if (visit.state.exists() && chosen[visit.state]) visit.state = united;
    join_equal_visits(sequence, sequences.states);
  }
  drop_unvisited_states(sequences);
}

void keep_entities(const std::vector<bool>& chosen, Sequences& sequences, Notes& notes) {
  std::vector<Sequence> kept;
  for (size_t i = 0; i < chosen.size(); ++i)
    if (chosen[i]) kept.push_back(std::move(sequences.entities[i]));
  notes.push_back(fmt::format("Kept {} of the {} entities.", kept.size(), chosen.size()));
  sequences.entities = std::move(kept);
  drop_unvisited_states(sequences);
}

}  // namespace

std::vector<bool> named_states(const Transform& transform, std::string_view list, const Sequences& sequences,
                               Notes& notes) {
  std::vector<std::string> names(sequences.states.size());
  std::ranges::transform(sequences.states, names.begin(), &State::name);
  return choose_by_name(transform, list, names, "state", notes);
}

std::vector<bool> named_entities(const Transform& transform, std::string_view list,
                                 const Sequences& sequences, Notes& notes) {
  std::vector<std::string> names(sequences.entities.size());
  std::ranges::transform(sequences.entities, names.begin(), &Sequence::entity);
  return choose_by_name(transform, list, names, "entity", notes);
}

void keep_named(const Transform& transform, Sequences& sequences, Notes& notes) {
  if (const auto list = argument_of(transform, "entities"))
    keep_entities(named_entities(transform, *list, sequences, notes), sequences, notes);
  if (const auto list = argument_of(transform, "states")) {
    std::vector<bool> others = named_states(transform, *list, sequences, notes);
    others.flip();
    const int64_t count = std::ranges::count(others, true);
    if (count > 0) unite_states(sequences, others, "other");
    notes.push_back(
        fmt::format("Kept {}; {} became 'other'.", show_count(std::ssize(others) - count, "state"), count));
  }
}

void merge_states(const Transform& transform, Sequences& sequences, Notes& notes) {
  for (const auto& [name, list] : transform.arguments) {
    const std::vector<bool> chosen = named_states(transform, list, sequences, notes);
    unite_states(sequences, chosen, name);
    notes.push_back(fmt::format("Merged {} into '{}'.", show_count(std::ranges::count(chosen, true), "state"),
                                printable(name)));
  }
}

}  // namespace rankscope::sequences
