#include "features/common/table_options.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"

namespace rankscope {

const std::vector<Option>& table_options() {
  static const std::vector<Option> options = {
      {.name = "column",
       .value_name = "ROLE=TITLE",
       .help = "In a table, the column with that role, such as rank=owner, rank=none or ignore=notes",
       .repeats = true},
      {.name = "unit",
       .value_name = "UNIT",
       .help = "In a table, the unit of times that have none, such as ms, or solve=ms for one column",
       .repeats = true},
      {"decimal", "MARK", "In a table, the decimal mark: point or comma"},
      {"dates", "ORDER", "In a table, the order of dates such as 01/02/2024: dmy or mdy"}};
  return options;
}

table::Choices table_choices(const Arguments& arguments) {
  table::Choices choices;
  for (const std::string_view text : arguments.all("column")) {
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos)
      throw Error("--column: '{}' is not ROLE=TITLE; write it like rank=owner", text);
    choices.columns.emplace_back(lower_case(trimmed(text.substr(0, equals))),
                                 trimmed(text.substr(equals + 1)));
  }
  for (const std::string_view text : arguments.all("unit")) {
    const size_t equals = text.rfind('=');
    const bool has_title = equals != std::string_view::npos;
    const std::string_view unit = trimmed(text.substr(has_title ? equals + 1 : 0));
    if (nanoseconds_in(unit).value_or(0) < 1)
      throw Error("--unit: '{}' is none of ns, us, ms, s, min, h and days", unit);
    choices.units.emplace_back(trimmed(text.substr(0, has_title ? equals : 0)), unit);
  }
  if (const auto mark = arguments.choice("decimal", {"point", "comma"}))
    choices.decimal = *mark == "point" ? '.' : ',';
  if (const auto order = arguments.choice("dates", {"dmy", "mdy"})) choices.is_day_first = *order == "dmy";
  return choices;
}

std::string table_words(const Arguments& arguments) {
  std::string words;
  for (const Option& option : table_options())
    for (const std::string& value : arguments.all(option.name))
      words += fmt::format(" --{} {}", option.name, shell_word(value));
  return words;
}

std::vector<std::string> column_sentences(const std::vector<std::pair<std::string, std::string>>& tables) {
  if (tables.empty()) return {};
  if (std::ranges::all_of(tables, [&](const auto& table) { return table.second == tables[0].second; }))
    return {fmt::format("Columns: {}.", tables[0].second)};
  std::vector<std::string> sentences;
  sentences.reserve(tables.size());
  for (const auto& [name, columns] : tables)
    sentences.push_back(fmt::format("Columns of {}: {}.", name, columns));
  return sentences;
}

}  // namespace rankscope
