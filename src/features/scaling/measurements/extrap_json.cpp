// Extra-P's JSON, with nested or with numbered parts, and its JSON Lines.
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/tally.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope {
namespace {

/// A part of the document, which knows its place for errors.
struct JsonPart {
  const nlohmann::json& value;
  std::string place;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error("{} must be {}, and is {}", place, wanted,
                value.is_primitive() ? excerpt(value.dump()) : std::string("an ") + value.type_name());
  }

  JsonPart operator[](const std::string& key) const {
    if (!value.is_object()) refuse("an object");
    if (!value.contains(key)) throw Error("{}.{} is missing", place, excerpt(key));
    return {value[key], place + "." + excerpt(key)};
  }

  std::vector<std::string> keys() const {
    if (!value.is_object()) refuse("an object");
    std::vector<std::string> all;
    for (const auto& member : value.items()) all.push_back(member.key());
    return all;
  }

  std::vector<JsonPart> items() const {
    if (!value.is_array()) refuse("a list");
    std::vector<JsonPart> all;
    for (const nlohmann::json& item : value) all.push_back({item, fmt::format("{}[{}]", place, all.size())});
    return all;
  }

  std::string text() const {
    if (!value.is_string()) refuse("a text");
    return value.get<std::string>();
  }

  double number() const {
    if (value.is_number()) return value.get<double>();
    const double spelt = value.is_string() ? number_in<double>(text()).value_or(NAN) : NAN;
    if (!std::isfinite(spelt)) refuse("a number");
    return spelt;
  }

  /// Of a list, or of a single number.
  std::vector<double> numbers() const {
    if (!value.is_array()) return {number()};
    std::vector<double> all;
    for (const JsonPart& item : items()) all.push_back(item.number());
    return all;
  }
};

nlohmann::json parse_json(const std::string& place, std::string_view text) {
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{}: {}", place, excerpt(cause.substr(cause.find("] ") + 2), 200));
  }
}

void add_nested(scaling::Measurements& table, const JsonPart& root) {
  for (const JsonPart& name : root["parameters"].items()) table.headings.push_back({name.text(), true});
  const size_t parameters = table.headings.size();
  const JsonPart regions = root["measurements"];
  for (const std::string& region : regions.keys())
    for (const std::string& metric : regions[region].keys())
      for (const JsonPart& point : regions[region][metric].items()) {
        const std::vector<double> setting = point["point"].numbers();
        if (setting.size() != parameters)
          throw Error("{}.point has {}, but there are {}", point.place,
                      show_count(std::ssize(setting), "number"),
                      show_count(static_cast<int64_t>(parameters), "parameter"));
        for (const double value : point["values"].numbers())
          table.add(point.place, region, metric, setting, value);
      }
}

/// The items of a list, by their ids.
class NumberedParts {
 public:
  explicit NumberedParts(const JsonPart& list) {
    for (const JsonPart& item : list.items()) parts_.emplace(item["id"].number(), item);
  }

  const JsonPart& operator[](const JsonPart& id) const {
    const auto found = parts_.find(id.number());
    if (found == parts_.end()) id.refuse("an id that the file defines");
    return found->second;
  }

 private:
  std::map<double, JsonPart> parts_;
};

std::vector<double> setting_among(const scaling::Measurements& table, const std::string& place,
                                  const std::map<std::string, double>& values) {
  std::vector<double> setting;
  for (const auto& heading : table.headings) {
    if (!heading.is_parameter) break;
    if (!values.contains(heading.title))
      throw Error("{} lacks the parameter '{}'", place, excerpt(heading.title));
    setting.push_back(values.at(heading.title));
  }
  if (values.size() > setting.size()) throw Error("{} has more parameters than the first measurement", place);
  return setting;
}

void add_numbered(scaling::Measurements& table, const JsonPart& root) {
  for (const JsonPart& one : root["parameters"].items()) table.headings.push_back({one["name"].text(), true});
  const NumberedParts parameters(root["parameters"]), regions(root["callpaths"]), metrics(root["metrics"]);
  const NumberedParts points(root["coordinates"]);
  for (const JsonPart& one : root["measurements"].items()) {
    const JsonPart& point = points[one["coordinate_id"]];
    std::map<std::string, double> values;
    for (const JsonPart& pair : point["parameter_value_pairs"].items())
      values[parameters[pair["parameter_id"]]["name"].text()] = pair["parameter_value"].number();
    table.add(one.place, regions[one["callpath_id"]]["name"].text(), metrics[one["metric_id"]]["name"].text(),
              setting_among(table, point.place, values), one["value"].number());
  }
}

void add_json_line(scaling::Measurements& table, const JsonPart& line) {
  const JsonPart given = line["params"];
  std::map<std::string, double> values;
  for (const std::string& name : given.keys()) values[name] = given[name].number();
  if (table.headings.empty())
    for (const auto& [name, value] : values) table.headings.push_back({name, true});
  const std::string region = line.value.contains("callpath") ? line["callpath"].text() : "";
  const std::string metric = line.value.contains("metric") ? line["metric"].text() : "value";
  for (const double value : line["value"].numbers())
    table.add(line.place, region, metric, setting_among(table, given.place, values), value);
}

bool is_json_lines(std::string_view head) {
  const std::string_view first = head.substr(0, head.find_first_of("\r\n", head.find('{')));
  return first.find("\"params\"") != std::string_view::npos &&
         first.find("\"value\"") != std::string_view::npos;
}

std::vector<Path> recognise_extrap_json(const Path& path) {
  const std::string head = head_of(path);
  const auto has = [&](std::string_view key) { return head.find(key) != std::string::npos; };
  const size_t first = head.find_first_not_of(" \t\r\n");
  const bool is_one = first != std::string::npos && head[first] == '{' &&
                      (is_json_lines(head) || has("\"parameter_value_pairs\"") || has("\"coordinate_id\"") ||
                       (has("\"measurements\"") && (has("\"parameters\"") || has("\"point\""))));
  return is_one ? std::vector{path} : std::vector<Path>();
}

}  // namespace

scaling::Measurements scaling::read_extrap_json(const Path& path) {
  Measurements table;
  TextInput input(path);
  std::string text;
  const bool by_line = is_json_lines(head_of(path));
  if (by_line) {
    while (const auto line = input.next_line())
      if (!trimmed(*line).empty())
        add_json_line(table, {parse_json(input.place(), *line), input.place() + ": "});
  } else {
    for (std::string_view block; !(block = input.next_block()).empty();) text += block;
  }
  if (!input.damage().empty()) throw Error("{}: {}", path.string(), input.damage());
  if (!by_line) {
    const nlohmann::json document = parse_json(path.string(), text);
    const JsonPart root{document, path.string() + ": "};
    (root["measurements"].value.is_array() ? add_numbered : add_nested)(table, root);
  }
  if (table.entries.empty()) throw Error("{}: the file has no measurements", path.string());
  table.finish();
  return table;
}

InputFormat extrap_json_input() { return {"Extra-P JSON", recognise_extrap_json, scaling::refuse_as_run}; }

}  // namespace rankscope
