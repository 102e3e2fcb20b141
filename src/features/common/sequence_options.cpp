#include "features/common/sequence_options.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "engine/sequences/sources.hpp"
#include "engine/sequences/variables.hpp"

namespace rankscope {
namespace {

using sequences::Sequence;
using sequences::Sequences;

std::string first_few_names(std::vector<std::string> names) {
  constexpr size_t most = 8;
  if (const size_t count = names.size(); count > most) {
    names.resize(most - 1);
    names.push_back(fmt::format("{} more", count - names.size()));
  }
  return names.empty() ? "none" : show_list(names);
}

bool is_built_in_source(const std::string& by) {
  return by == "activity" || by == "function" || by == "site" || by == "phase";
}

/// None if `by` is a built-in source. The program's own variable goes before one of the same name.
std::vector<std::string> variables_asked(const Engine& engine, const std::vector<std::string>& known,
                                         const std::string& by) {
  if (std::ranges::count(known, by) > 0) return {by};
  if (is_built_in_source(by)) return {};
  std::vector<std::string> asked;
  for (const std::string_view part : split(by, ',')) {
    const std::string name(trimmed(part));
    if (std::ranges::count(known, name) == 0) {
      if (is_built_in_source(name))
        throw Error("--by: '{}' cannot be listed; only state variables can", name);
      const std::vector<std::string> choices = sequence_sources(engine);
      throw Error("--by: unknown value '{}' (this trace has {}){}", name, first_few_names(choices),
                  suggestion(name, choices));
    }
    if (std::ranges::count(asked, name) == 0) asked.push_back(name);
  }
  if (asked.empty()) throw Error("--by needs a value, such as activity");
  return asked;
}

/// By its own name, else as ENTITY/VARIABLE, else by the number of its rank.
std::vector<size_t> entities_called(const std::string& name, const Sequences& all,
                                    const std::vector<int>& ranks) {
  std::vector<size_t> exact, variables, of_rank;
  for (size_t index = 0; index < all.entities.size(); ++index) {
    const std::string& entity = all.entities[index].entity;
    if (entity == name) exact.push_back(index);
    if (entity.starts_with(name + "/")) variables.push_back(index);
    if (std::to_string(ranks[index]) == name) of_rank.push_back(index);
  }
  if (!exact.empty()) return exact;
  if (!variables.empty()) return variables;
  if (!of_rank.empty()) return of_rank;
  std::vector<std::string> known(all.entities.size());
  std::ranges::transform(all.entities, known.begin(), &Sequence::entity);
  throw Error("--entity: unknown entity '{}' (the selected ranks have {}){}", name, first_few_names(known),
              suggestion(name, known));
}

void keep_asked(Sequences& all, const std::vector<int>& ranks, const Run& run, const Arguments& arguments) {
  std::vector<bool> wanted(all.entities.size(), !arguments.has("entity"));
  for (const std::string& name : arguments.all("entity"))
    for (const size_t index : entities_called(name, all, ranks)) wanted[index] = true;
  for_each_in_parallel(all.entities.size(), [&](size_t index) {
    if (std::as_const(wanted)[index])
      keep_selected(all.entities[index], run.selection, ranks[index]);
    else
      all.entities[index].visits = {};
  });
}

void drop_empty_entities(Sequences& all) {
  std::erase_if(all.entities, [](const Sequence& sequence) { return sequence.visits.empty(); });
}

void drop_unvisited_states(Sequences& all) {
  std::vector<uint8_t> visited(all.states.size());
  for (const Sequence& sequence : all.entities)
    for (const sequences::Visit& visit : sequence.visits)
      if (visit.state.exists()) visited[visit.state] = 1;
  if (std::ranges::count(visited, 0) == 0) return;
  std::vector<sequences::State> kept;
  std::vector<sequences::StateId> renumbered(visited.size());
  for (size_t state = 0; state < visited.size(); ++state) {
    renumbered[state] = sequences::StateId(kept.size());
    if (visited[state] != 0) kept.push_back(std::move(all.states[state]));
  }
  all.states = std::move(kept);
  for_each_in_parallel(all.entities.size(), [&](size_t index) {
    for (sequences::Visit& visit : all.entities[index].visits)
      if (visit.state.exists()) visit.state = renumbered[visit.state];
  });
}

/// Pooled variables would share one whole. Named entities and joint states may need any of them.
std::vector<std::string> default_variables(std::vector<std::string> known, const sequences::Recipe& recipe,
                                           const Arguments& arguments) {
  if (known.size() > 1 && !arguments.has("entity") &&
      std::ranges::count(recipe, "combine", &sequences::Transform::verb) == 0)
    known.resize(1);
  return known;
}

void move_warnings_from_notes(Extracted& result) {
  const auto warnings = std::ranges::stable_partition(result.notes, [&](const std::string& note) {
    return std::ranges::none_of(result.recipe,
                                [&](const auto& line) { return note.starts_with(line.place + ": "); });
  });
  result.warnings.assign(warnings.begin(), warnings.end());
  result.notes.erase(warnings.begin(), warnings.end());
}

}  // namespace

std::vector<Option> sequence_options() {
  return {
      {"by", "WHAT",
       "What a state is: activity, function, site, phase, or a list of the program's state variables"},
      {.name = "entity", .value_name = "NAME", .help = "Only this entity, or rank", .repeats = true},
      {"vector", "HOW", "How to take several entities: pooled (the default), whole or counts"},
      {.name = "recipe",
       .value_name = "FILE",
       .help = "Apply the transforms in this file",
       .reads_file = true},
      {.name = "transform",
       .value_name = "LINE",
       .help = "Then apply this one, such as 'clip from=warmup' or 'aggregate auto'",
       .repeats = true},
  };
}

sequences::Recipe recipe_asked(const Request& request) {
  sequences::Recipe recipe;
  const auto append = [&](const std::string& place, std::string_view text) {
    std::ranges::move(sequences::parse_recipe(place, text), std::back_inserter(recipe));
  };
  for (const TextFile& file : request.files)
    if (file.option == "recipe") append(file.name, file.text);
  for (const std::string& line : request.arguments.all("transform")) append("--transform", line);
  const std::string vector =
      request.arguments.choice("vector", {"pooled", "whole", "counts"}).value_or("pooled");
  if (vector != "pooled") append("--vector", "combine " + vector);
  return recipe;
}

std::vector<std::string> sequence_sources(const Engine& engine) {
  std::vector<std::string> sources = sequences::state_variables(engine.trace);
  for (std::string& source : built_in_sources(engine))
    if (std::ranges::count(sources, source) == 0) sources.push_back(std::move(source));
  return sources;
}

Extracted extract_sequences(const Run& run, const Request& request) {
  Extracted result{.recipe = recipe_asked(request)};
  const std::vector<std::string> known = sequences::state_variables(run.trace);
  const auto by = request.arguments.text("by");
  const std::vector<std::string> variables = by ? variables_asked(run.engine, known, *by)
                                                : default_variables(known, result.recipe, request.arguments);
  result.by = variables.empty() ? by.value_or("activity") : fmt::format("{}", fmt::join(variables, ","));
  std::vector<int> ranks = variables.empty() ? run.selection.ranks() : std::vector<int>();
  Sequences all = variables.empty() ? rank_sequences(run.engine, run.selection, result.by)
                                    : sequences::read_variables(run.trace, run.selection, variables, ranks);
  keep_asked(all, ranks, run, request.arguments);
  drop_empty_entities(all);
  result.sequences = sequences::apply(result.recipe, std::move(all), result.notes);
  drop_empty_entities(result.sequences);
  drop_unvisited_states(result.sequences);
  move_warnings_from_notes(result);
  if (!by && variables.size() < known.size())
    result.notes.push_back(fmt::format("This is the state variable '{}'; --by also offers {}.", known[0],
                                       first_few_names({known.begin() + 1, known.end()})));
  if (variables.size() > 1 && result.sequences.entities.size() > 1)
    result.notes.emplace_back(
        "Pooled shares are of all these variables' time together; --by NAME takes one.");
  return result;
}

}  // namespace rankscope
