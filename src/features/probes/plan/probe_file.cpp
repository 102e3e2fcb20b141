#include "features/probes/plan/probe_file.hpp"

#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "features/probes/variables/expression.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::probes {
namespace {

static_assert(quantities.size() == static_cast<size_t>(format::ProbeField::values));

constexpr int probe_file_version = 1;
constexpr int most_probed_ranks = 1 << 24;

struct ProbeKey {
  std::string key;
  std::string place;
  const toml::node* node = nullptr;

  std::string what() const { return place + ": " + key; }

  std::string text() const {
    if (!node->is_string()) throw Error("{} takes a text in quotes", what());
    const std::string_view value = trimmed(node->as_string()->get());
    if (value.empty()) throw Error("{} is empty", what());
    if (printable(value) != value) throw Error("{} holds a control character", what());
    return std::string(value);
  }

  int64_t integer(int64_t lowest, int64_t highest) const {
    if (!node->is_integer() && !node->is_string()) throw Error("{} takes a whole number", what());
    return parse_integer(node->is_string() ? text() : std::to_string(node->as_integer()->get()), what(),
                         lowest, highest);
  }

  /// A single value stands for a list of one.
  std::vector<ProbeKey> items() const;
};

std::string place_of_node(const toml::node& node) {
  return fmt::format("{}:{}", node.source().path ? *node.source().path : "", node.source().begin.line);
}

std::vector<ProbeKey> ProbeKey::items() const {
  if (!node->is_array()) return {*this};
  if (node->as_array()->empty()) throw Error("{} is empty", what());
  std::vector<ProbeKey> all;
  for (const toml::node& item : *node->as_array()) all.push_back({key, place_of_node(item), &item});
  return all;
}

/// In the order of the file, so that the first mistake is the one that is told.
std::vector<ProbeKey> probe_keys_in(const toml::table& table) {
  std::vector<ProbeKey> keys;
  for (const auto& [key, node] : table) keys.push_back({lower_case(key.str()), place_of_node(node), &node});
  std::ranges::stable_sort(keys, {}, [](const ProbeKey& key) { return key.node->source().begin.line; });
  for (auto key = keys.begin(); key != keys.end(); ++key)
    if (std::ranges::find(keys.begin(), key, key->key, &ProbeKey::key) != key)
      throw Error("{}: '{}' is given twice", key->place, key->key);
  return keys;
}

std::string nearest_or_all(std::string_view typed, const std::vector<std::string>& choices) {
  const std::string near = suggestion(typed, choices);
  return near.empty() ? "; choose from " + show_list(choices) : near;
}

std::vector<std::string> keys_of_a_probe() {
  std::vector<std::string> keys(target_keys.begin(), target_keys.end());
  keys.insert(keys.end(), {"name", "call", "binary", "ranks", "every", "fields", "variables"});
  return keys;
}

void read_target_lines(const ProbeKey& key, Definition& probe) {
  const size_t colon = probe.target.rfind(':');
  const auto ends = split(std::string_view(probe.target).substr(colon + 1), '-');
  if (colon == 0 || colon == std::string::npos || ends.size() > 2)
    throw Error("{}: '{}' is not FILE:LINE or FILE:FIRST-LAST", key.what(), probe.target);
  probe.file = trimmed(std::string_view(probe.target).substr(0, colon));
  probe.first_line = parse_integer(trimmed(ends.front()), key.what(), 1, INT32_MAX);
  probe.last_line = parse_integer(trimmed(ends.back()), key.what(), 1, INT32_MAX);
  if (probe.last_line < probe.first_line)
    throw Error("{}: the lines run backwards; did you mean '{}:{}-{}'?", key.what(), probe.file,
                probe.last_line, probe.first_line);
}

void read_target(const ProbeKey& key, TargetKind kind, Definition& probe) {
  if (!probe.target.empty())
    throw Error("{}: this probe already has the target '{}'; begin another with [[probe]]", key.place,
                probe.description());
  probe.kind = kind;
  probe.target = key.text();
  probe.place = key.place;
  if (kind == TargetKind::statement || kind == TargetKind::calls) read_target_lines(key, probe);
}

std::vector<int> read_probed_ranks(const ProbeKey& key) {
  std::string list;
  for (const ProbeKey& item : key.items())
    list += (list.empty() ? "" : ",") +
            (item.node->is_string() ? item.text() : std::to_string(item.integer(0, most_probed_ranks - 1)));
  return lower_case(list) == "all" ? std::vector<int>() : parse_ranks(list, key.what(), most_probed_ranks);
}

ChosenField read_field(const ProbeKey& item, TargetKind kind) {
  const std::string text = item.text();
  const size_t colon = text.find(':');
  const std::string mode = colon == std::string::npos ? "" : lower_case(trimmed(text.substr(colon + 1)));
  if (colon != std::string::npos && mode != "level" && mode != "change")
    throw Error("{}: '{}' must end in :level or :change{}", item.place, text,
                suggestion(mode, {"level", "change"}));
  ChosenField field{.name = std::string(trimmed(std::string_view(text).substr(0, colon)))};
  std::vector<std::string> names;
  std::ranges::transform(quantities, std::back_inserter(names), &Quantity::name);
  const size_t index = std::ranges::find(names, lower_case(field.name)) - names.begin();
  const bool is_value = index == names.size();
  if (is_value && (kind != TargetKind::macro || field.name.empty()))
    throw Error("{}: unknown field '{}'{}", item.place, field.name, nearest_or_all(field.name, names));
  if (!is_value) field.name = names[index];
  const bool is_level = mode.empty() ? is_value || quantities[index].is_level : mode == "level";
  field.recorded = {static_cast<format::ProbeField>(index),
                    is_level ? format::ProbeMode::level : format::ProbeMode::change};
  field.column = mode.empty() ? field.name : field.name + "_" + mode;
  return field;
}

std::vector<ChosenField> read_fields(const ProbeKey& key, TargetKind kind) {
  std::vector<std::string> columns(record_columns.begin(), record_columns.end());
  std::vector<ChosenField> fields;
  for (const ProbeKey& item : key.items()) {
    const std::string& column = fields.emplace_back(read_field(item, kind)).column;
    if (std::ranges::find(columns, column) != columns.end())
      throw Error("{}: the record already has a column '{}'", item.place, column);
    columns.push_back(column);
  }
  return fields;
}

void read_variable(const ProbeKey& item, Definition& probe) {
  ChosenVariable variable{item.text(), item.text(), true, false, item.place};
  std::string column = variable.written;
  const size_t colon = column.rfind(':');
  if (colon != std::string::npos && colon > 0 && column[colon - 1] != ':') {
    const std::string mode = lower_case(trimmed(column.substr(colon + 1)));
    if (mode != "end" && mode != "change")
      throw Error("{}: '{}' may end in :end or :change{}", item.place, column,
                  suggestion(mode, {"end", "change"}));
    variable = {column, std::string(trimmed(column.substr(0, colon))), mode == "change", true, item.place};
    column = variable.expression + "_" + mode;
  }
  if (column.size() > format::longest_probe_text || probe.variables.size() == format::most_probe_values)
    throw Error("{}: a probe may have {} variables, of up to {} bytes each", item.place,
                format::most_probe_values, format::longest_probe_text);
  if (std::ranges::count(probe.variables, variable.written, &ChosenVariable::written) > 0)
    throw Error("{}: the record already has a column '{}'", item.place, column);
  try {
    parse_expression(variable.expression);
  } catch (const Error& problem) {
    throw Error("{}: variable '{}': {}", item.place, variable.written, problem.what());
  }
  while (std::ranges::count(record_columns, column) +
             std::ranges::count(probe.fields, column, &ChosenField::column) >
         0)
    column += "_value";
  const auto mode =
      variable.at_begin && variable.at_end ? format::ProbeMode::change : format::ProbeMode::level;
  probe.fields.push_back({column, variable.written, {format::ProbeField::values, mode}, true});
  probe.variables.push_back(std::move(variable));
}

std::string default_probe_name(const Definition& probe) {
  if (probe.file.empty()) return probe.target;
  return fmt::format("{}{}:{}{}", probe.call.empty() ? "" : probe.call + "@",
                     std::filesystem::path(probe.file).filename().string(), probe.first_line,
                     probe.last_line > probe.first_line ? fmt::format("-{}", probe.last_line) : "");
}

Definition read_probe(const toml::table& table) {
  Definition probe{.fields = {{"wall_time", "wall_time", format::usual_macro_fields[0]}}};
  const std::vector<ProbeKey> keys = probe_keys_in(table);
  const std::vector<std::string> known = keys_of_a_probe();
  for (const ProbeKey& key : keys) {
    const size_t index = std::ranges::find(known, key.key) - known.begin();
    if (key.key == "version") throw Error("{}: 'version' belongs before the first [[probe]]", key.place);
    if (index == known.size())
      throw Error("{}: unknown key '{}'{}", key.place, key.key, nearest_or_all(key.key, known));
    if (index < target_keys.size()) read_target(key, static_cast<TargetKind>(index), probe);
  }
  if (probe.target.empty())
    throw Error("{}: this probe needs one of {}", place_of_node(table),
                show_list({target_keys.begin(), target_keys.end()}, "or"));
  if (probe.kind == TargetKind::macro)
    probe.fields.push_back({"values", "values", format::usual_macro_fields[1]});
  for (const ProbeKey& key : keys) {
    if (key.key == "call" && probe.kind != TargetKind::calls)
      throw Error(R"({}: 'call' goes with calls = "FILE:LINE")", key.place);
    if (key.key == "name") probe.name = key.text();
    if (key.key == "call") probe.call = key.text();
    if (key.key == "binary") probe.binary = key.text();
    if (key.key == "ranks") probe.ranks = read_probed_ranks(key);
    if (key.key == "every") probe.every = key.integer(1, INT32_MAX);
    if (key.key == "fields") probe.fields = read_fields(key, probe.kind);
  }
  if (const auto key = std::ranges::find(keys, "variables", &ProbeKey::key); key != keys.end()) {
    if (probe.kind != TargetKind::statement && probe.kind != TargetKind::function)
      throw Error("{}: 'variables' goes with a statement or a function", key->place);
    for (const ProbeKey& item : key->items()) read_variable(item, probe);
  }
  if (probe.name.empty()) probe.name = default_probe_name(probe);
  return probe;
}

}  // namespace

std::string Definition::description() const {
  return fmt::format("{} {}{}", target_keys[static_cast<size_t>(kind)], target,
                     call.empty() ? "" : " (" + call + ")");
}

std::string read_probe_text(const std::string& file) {
  constexpr size_t most_megabytes = 16;
  constexpr std::string_view hard_space = "\u00a0";
  TextInput input(file);
  std::string text;
  while (const auto line = input.next_line()) {
    text += valid_utf8(*line) + (input.line_ended() ? "\n" : "");
    if (line->find('\0') != line->npos) throw Error("{}: holds a zero byte, so it is no text", input.place());
    if (text.size() > most_megabytes * 1'000'000)
      throw Error("{}: larger than {} MB; is it the right file?", file, most_megabytes);
  }
  if (!input.damage().empty()) throw Error("{}: {}", input.place(), input.damage());
  for (size_t at = 0; (at = text.find(hard_space, at)) != text.npos;)
    text.replace(at, hard_space.size(), " ");
  if (text.ends_with('\x1a')) text.pop_back();  // DOS's end of a file
  return text;
}

Definition probe_at(const std::string& target, const std::string& place) {
  const size_t colon = target.rfind(':');
  const bool has_lines =
      colon != std::string::npos && target.find_first_not_of("0123456789- ", colon + 1) == std::string::npos;
  Definition probe{.name = target,
                   .kind = has_lines ? TargetKind::statement : TargetKind::function,
                   .target = target,
                   .place = place};
  if (has_lines) read_target_lines({"statement", place}, probe);
  return probe;
}

std::vector<Definition> parse_probe_file(const std::string& file, std::string_view text) {
  const toml::table root = parse_toml(file, text);
  const std::vector<ProbeKey> keys = probe_keys_in(root);
  for (const ProbeKey& key : keys)  // first, since a newer file may have keys that are unknown here
    if (key.key == "version" && key.integer(1, INT32_MAX) > probe_file_version)
      throw Error("{}: this probe file has version {}, and this rankscope reads up to {}; use a newer one",
                  key.place, key.integer(1, INT32_MAX), probe_file_version);
  std::vector<Definition> probes;
  std::map<std::string, std::string> places;
  for (const ProbeKey& key : keys) {
    if (key.key == "version") continue;
    if (std::ranges::count(keys_of_a_probe(), key.key) > 0)
      throw Error("{}: '{}' belongs under a header [[probe]]", key.place, key.key);
    if (key.key != "probe")
      throw Error("{}: unknown key '{}'{}", key.place, key.key,
                  nearest_or_all(key.key, {"version", "probe"}));
    if (!key.node->is_array_of_tables())
      throw Error("{}: each probe needs the header [[probe]], with two brackets", key.place);
    for (const toml::node& node : *key.node->as_array()) {
      const Definition& probe = probes.emplace_back(read_probe(*node.as_table()));
      if (const auto [first, is_new] = places.emplace(probe.name, place_of_node(node)); !is_new)
        throw Error(R"({0}: the probe at {1} is also named '{2}'; set another, such as name = "{2}-2")",
                    place_of_node(node), first->second, probe.name);
    }
  }
  if (probes.empty()) throw Error("{}:1: this file has no [[probe]]", file);
  return probes;
}

}  // namespace rankscope::probes
