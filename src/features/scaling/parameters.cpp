#include "features/scaling/parameters.hpp"

#include <charconv>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/scaling/measurements/measurements.hpp"

namespace rankscope::scaling {
namespace {

/// Variables that move together, and so are one parameter. The first gives it its name and values.
using Tied = std::vector<const Variable*>;

double number_or_nan(std::string_view text) {
  text = trimmed(text);
  double value = 0;
  const char* end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value);
  return result.ec == std::errc() && result.ptr == end && std::isfinite(value) ? value : NAN;
}

/// "p=8,16,n=100" gives two variables. Numbers before any name belong to one without a name.
std::vector<Variable> assignments_in(const std::string& option, const std::string& text) {
  std::vector<Variable> found;
  for (std::string_view item : split(text, ',')) {
    const size_t equals = item.find('=');
    if (equals != std::string_view::npos) {
      found.push_back({std::string(trimmed(item.substr(0, equals)))});
      item.remove_prefix(equals + 1);
    }
    const double value = number_or_nan(item);
    if (std::isnan(value) || value <= 0)
      throw Error("--{} {}: '{}' is not a positive number; write N=16, N=12,16 or p=512,n=9000", option, text,
                  item);
    if (found.empty()) found.emplace_back();
    found.back().values.push_back(value);
  }
  return found;
}

/// The names in --parameter, --at and --hold-out.
std::vector<std::string> names_typed(const Arguments& arguments) {
  std::vector<std::string> names = chosen_parameters(arguments);
  for (const std::string option : {"at", "hold-out"})
    for (const std::string& text : arguments.all(option))
      for (const Variable& given : assignments_in(option, text))
        if (!given.name.empty()) names.push_back(given.name);
  return names;
}

const Variable& variable_named(std::span<const Variable> variables, const std::string& name) {
  auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end())
    found = std::ranges::find_if(variables, [&](const Variable& one) { return is_known_as(one.name, name); });
  if (found != variables.end()) return *found;
  std::vector<std::string> names;
  std::ranges::transform(variables, std::back_inserter(names), &Variable::name);
  throw Error("there is no parameter '{}', only {}; for runs, set one with 'record --tag {}=8' or --values",
              name, show_list(names), name);
}

bool is_usable(const Variable& variable) {
  return std::ranges::all_of(variable.values, [](double value) { return value > 0; });
}

bool varies(const Variable& variable) {
  return std::ranges::any_of(variable.values, [&](double value) { return value != variable.values[0]; });
}

bool move_together(const Variable& a, const Variable& b) {
  std::set<std::pair<double, double>> pairs;
  for (size_t row = 0; row < a.values.size(); ++row) pairs.emplace(a.values[row], b.values[row]);
  return std::ranges::adjacent_find(pairs, [](const auto& low, const auto& high) {
           return low.first == high.first || low.second >= high.second;
         }) == pairs.end();
}

std::vector<Tied> varying_groups(std::span<const Variable> variables,
                                 const std::set<const Variable*>& typed) {
  std::vector<Tied> groups;
  for (const Variable& variable : variables) {
    if (!is_usable(variable) || !varies(variable)) continue;
    const auto group =
        std::ranges::find_if(groups, [&](const Tied& one) { return move_together(*one[0], variable); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&variable);
  }
  for (Tied& group : groups)
    std::ranges::stable_partition(group, [&](const Variable* one) { return typed.contains(one); });
  return groups;
}

std::vector<Tied> choose_groups(std::span<const Variable> variables, const Arguments& arguments,
                                std::vector<std::string>& warnings) {
  std::set<const Variable*> typed, chosen;
  for (const std::string& name : names_typed(arguments)) typed.insert(&variable_named(variables, name));
  for (const std::string& name : chosen_parameters(arguments))
    chosen.insert(&variable_named(variables, name));
  for (const Variable& variable : variables) {
    if (is_usable(variable)) continue;
    const std::string problem = variable.name + " is missing or not positive in some runs";
    if (typed.contains(&variable)) throw Error("{}, so it cannot be a parameter", problem);
    warnings.push_back(problem + ", so it is no parameter");
  }
  std::vector<Tied> groups = varying_groups(variables, typed);
  std::erase_if(groups, [&](const Tied& group) {
    if (chosen.empty() || std::ranges::any_of(group, [&](auto* one) { return chosen.contains(one); }))
      return false;
    warnings.push_back(group[0]->name + " varies too; runs that differ only in it count as repeats");
    return true;
  });
  if (groups.empty())
    throw Error(
        "no parameter varies: give runs on several rank counts, or with several values of "
        "'record --tag N=8', or give each run's value with --values N=2,4,8");
  if (groups.size() > 3)
    throw Error("{}, {}, {} and {} all vary; choose up to three with --parameter", groups[0][0]->name,
                groups[1][0]->name, groups[2][0]->name, groups[3][0]->name);
  return groups;
}

/// For each parameter the values that the option gives it, if any.
std::vector<std::vector<double>> values_named(std::span<const Variable> variables,
                                              std::span<const Tied> groups, const std::string& option,
                                              const std::string& text) {
  std::vector<std::vector<double>> values(groups.size());
  for (const Variable& given : assignments_in(option, text)) {
    if (given.name.empty() && groups.size() > 1)
      throw Error("--{} {}: say which parameter, as in {}={}", option, text, groups[0][0]->name,
                  given.values[0]);
    const Variable* variable = given.name.empty() ? groups[0][0] : &variable_named(variables, given.name);
    const auto group =
        std::ranges::find_if(groups, [&](const Tied& one) { return std::ranges::count(one, variable) > 0; });
    if (group == groups.end()) {
      if (!varies(*variable) && given.values == std::vector{variable->values[0]}) continue;
      throw Error("--{} {}: {} {}, so its effect is unknown", option, text, given.name,
                  varies(*variable) ? "is left out by --parameter" : "is the same in every run");
    }
    if (variable->values != group->front()->values)
      throw Error("--{} {}: {} moves with {} in these runs, so name only one of them", option, text,
                  given.name, group->front()->name);
    std::ranges::copy(given.values, std::back_inserter(values[group - groups.begin()]));
  }
  return values;
}

void add_once(std::vector<Setting>& settings, const Setting& at) {
  if (std::ranges::find(settings, at) == settings.end()) settings.push_back(at);
}

/// Every combination; a parameter without values stays as in `rest`.
void add_targets(Study& study, std::span<const std::vector<double>> values, const Setting& rest,
                 size_t from = 0) {
  if (from == values.size()) return add_once(study.targets, rest);
  for (const double value : values[from].empty() ? std::vector{rest[from]} : values[from]) {
    Setting at = rest;
    at[from] = value;
    add_targets(study, values, at, from + 1);
  }
}

void hold_out(Study& study, std::span<const std::vector<double>> values, const std::string& text) {
  bool found = false;
  for (const Setting& at : std::set(study.settings.begin(), study.settings.end())) {
    bool matches = true;
    for (size_t index = 0; index < at.size(); ++index)
      matches &= values[index].empty() || std::ranges::count(values[index], at[index]) > 0;
    if (matches) add_once(study.held_out, at);
    found |= matches;
  }
  if (!found) throw Error("--hold-out {}: nothing was measured there", text);
  if (std::ranges::all_of(study.settings, [&](const Setting& at) { return study.is_held_out(at); }))
    throw Error("--hold-out {}: nothing is left to fit", text);
}

void add_larger_targets(Study& study, const Setting& largest) {
  if (largest.size() == 1) {
    study.targets = {{2 * largest[0]}, {4 * largest[0]}};
    return;
  }
  Setting all = largest;
  for (size_t parameter = 0; parameter < largest.size(); ++parameter) {
    study.targets.emplace_back(largest)[parameter] *= 2;
    all[parameter] *= 2;
  }
  study.targets.push_back(all);
}

}  // namespace

bool is_known_as(const std::string& name, const std::string& typed) {
  return lower_case(name) == lower_case(typed) || (names_rank_count(name) && names_rank_count(typed));
}

std::vector<std::string> chosen_parameters(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& text : arguments.all("parameter"))
    for (const std::string_view name : split(text, ',')) names.emplace_back(trimmed(name));
  return names;
}

std::vector<Variable> variables_of_runs(const Request& request) {
  const size_t runs = request.runs.size();
  std::vector<Variable> variables;
  for (const std::string& text : request.arguments.all("values"))
    for (Variable& given : assignments_in("values", text)) {
      if (given.values.size() != runs)
        throw Error("--values {}: {} for {}", text, show_count(std::ssize(given.values), "value"),
                    show_count(std::ssize(request.runs), "run"));
      const std::vector<std::string> typed = names_typed(request.arguments);
      if (given.name.empty()) given.name = typed.empty() ? "N" : typed[0];
      variables.push_back(std::move(given));
    }
  const auto given = std::ssize(variables);
  const auto set = [&](const std::string& name, size_t run, double value) {
    if (std::isnan(value)) return;
    auto found = std::ranges::find(variables, name, &Variable::name);
    if (found == variables.end()) found = variables.insert(found, {name, std::vector<double>(runs, NAN)});
    if (found - variables.begin() >= given && std::isnan(found->values[run])) found->values[run] = value;
  };
  for (size_t run = 0; run < runs; ++run)
    for (const auto& [key, value] : request.runs[run].trace.properties)
      if (key.starts_with("tag.")) set(key.substr(4), run, number_or_nan(value));
  for (size_t run = 0; run < runs; ++run)
    set("ranks", run, static_cast<double>(request.runs[run].trace.ranks.size()));
  return variables;
}

Study plan_study(std::span<const Variable> variables, const Arguments& arguments,
                 std::vector<std::string>& warnings) {
  const std::vector<Tied> groups = choose_groups(variables, arguments, warnings);
  const std::vector<std::string> typed = names_typed(arguments);
  Study study{.settings = std::vector<Setting>(variables[0].values.size()),
              .wanted = arguments.all("quantity")};
  Setting largest;
  for (const Tied& group : groups) {
    const auto as_typed = std::ranges::find_if(
        typed, [&](const std::string& name) { return &variable_named(variables, name) == group[0]; });
    study.parameters.push_back(as_typed == typed.end() ? group[0]->name : *as_typed);
    study.drifts.push_back(std::ranges::any_of(group, names_processor_count, &Variable::name)
                               ? drift_with_processors
                               : drift_with_size);
    largest.push_back(std::ranges::max(group[0]->values));
    for (size_t row = 0; row < study.settings.size(); ++row)
      study.settings[row].push_back(group[0]->values[row]);
  }
  for (const std::string& text : arguments.all("hold-out"))
    hold_out(study, values_named(variables, groups, "hold-out", text), text);
  for (const std::string& text : arguments.all("at"))
    add_targets(study, values_named(variables, groups, "at", text), largest);
  for (const Setting& at : study.held_out) add_once(study.targets, at);
  if (study.targets.empty()) add_larger_targets(study, largest);
  return study;
}

}  // namespace rankscope::scaling
