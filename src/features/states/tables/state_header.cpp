#include "features/states/tables/state_header.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rankscope::state_table {
namespace {

using Words = std::initializer_list<std::string_view>;
constexpr std::array state_separators = {',', ';', '\t', '|'};

bool is_among(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

/// The column of the first of these titles that is there.
std::optional<size_t> column_titled(const std::vector<std::string>& names, Words titles) {
  for (const std::string_view title : titles)
    if (const auto found = std::ranges::find(names, title); found != names.end())
      return found - names.begin();
  return std::nullopt;
}

bool find_time_column(StateHeader& header, const std::vector<std::string>& names) {
  for (const std::string_view stem : {"timestamp", "time", "ts", "starttime", "start", "begin", "t", ""})
    for (size_t column = 0; column < names.size(); ++column) {
      if (!names[column].starts_with(stem)) continue;
      header.time = column;
      header.unit = names[column].substr(stem.size());
      const std::string& title = header.titles[column];
      const bool in_brackets =
          !stem.empty() && csv::letters_of(title.substr(0, title.find_first_of("(["))) == stem;
      if (in_brackets || (stem.empty() ? csv::unit_named(header.unit) : state_unit_named(header.unit)))
        return true;
    }
  return false;
}

void find_end_column(StateHeader& header, const std::vector<std::string>& names) {
  for (const std::string_view stem :
       {"endtime", "end", "stoptime", "stop", "finishtime", "finish", "duration", "dur"})
    for (size_t column = 0; column < names.size(); ++column) {
      if (!names[column].starts_with(stem)) continue;
      const std::string unit = names[column].substr(stem.size());
      if (!unit.empty() && !state_unit_named(unit)) continue;
      header.end = column;
      header.end_is_duration = stem.starts_with("dur");
      header.end_unit = unit.empty() ? header.unit : unit;
      return;
    }
}

/// The one column that has no other meaning, if there is just one.
std::vector<size_t> lone_unknown_column(const StateHeader& header, const std::vector<std::string>& names) {
  std::vector<size_t> unknown;
  for (size_t column = 0; column < names.size(); ++column)
    if (column != header.time && column != header.state && column != header.variable &&
        column != header.end &&
        !is_among(names[column], {"", "index", "row", "event", "value", "note", "notes", "comment",
                                  "comments", "message", "description", "reason"}))
      unknown.push_back(column);
  return unknown.size() == 1 ? unknown : std::vector<size_t>();
}

std::optional<StateHeader> state_header_in(std::string_view line, char separator) {
  StateHeader header{separator};
  csv::split_row(line, separator, header.titles);
  std::vector<std::string> names(header.titles.size());
  std::ranges::transform(header.titles, names.begin(), csv::letters_of);
  header.variable = column_titled(names, {"variable", "var", "statevariable"});
  auto state = column_titled(names, {"state", "newstate", "statename", "status", "activity"});
  if (!state && header.variable) state = column_titled(names, {"value"});
  if (!state || !find_time_column(header, names)) return std::nullopt;
  header.state = *state;
  find_end_column(header, names);
  if (const auto entity = column_titled(names, {"entity", "entityid", "entityname"})) {
    header.entity = {*entity};
    return header;
  }
  for (size_t column = 0; column < names.size(); ++column)
    if (is_among(names[column], {"rank", "process", "pid", "thread", "tid", "worker", "task", "actor",
                                 "agent", "component", "object", "resource", "node", "name", "id"}))
      header.entity.push_back(column);
  if (header.entity.empty()) header.entity = lone_unknown_column(header, names);
  return header;
}

bool looks_numeric(std::string_view cell) {
  return cell.find_first_not_of("0123456789.,+-eE") == std::string::npos &&
         cell.find_first_of("0123456789") != std::string::npos;
}

/// Every row must be a number, anything but an event's type, and a word.
bool is_bare_table(std::span<const std::string_view> lines, char separator) {
  std::vector<std::string> cells;
  size_t rows = 0;
  for (const std::string_view line : lines) {
    csv::split_row(line, separator, cells);
    if (std::ranges::all_of(cells, &std::string::empty) || cells[0].starts_with('#')) continue;
    if (cells.size() != 3 || !looks_numeric(cells[0]) || looks_numeric(cells[2]) ||
        is_among(lower_case(cells[1]), {"enter", "leave", "entry", "exit", "begin", "end", "instant"}))
      return false;
    rows += cells[2].empty() ? 0 : 1;
  }
  return rows >= 2;
}

}  // namespace

std::optional<Time> state_unit_named(std::string_view name) {
  constexpr Time minute = 60'000'000'000;
  if (is_among(name, {"min", "mins", "minute", "minutes"})) return minute;
  if (is_among(name, {"h", "hr", "hrs", "hour", "hours"})) return 60 * minute;
  if (is_among(name, {"day", "days"})) return 24 * (60 * minute);
  return csv::unit_named(name);
}

std::optional<StateHeader> find_state_header(const Path& path) {
  constexpr size_t most_lines = 100;
  // Without a line end it is some other file, whose first line may be too long to read.
  if (head_of(path).find_first_of("\r\n") == std::string::npos) return std::nullopt;
  TextInput input(path);
  std::vector<std::string> lines;
  for (std::optional<std::string_view> line; lines.size() < most_lines && (line = input.next_line());) {
    if (const auto events = csv::header_in(*line); events && events->is_whole()) return std::nullopt;
    for (const char separator : state_separators)
      if (auto header = state_header_in(*line, separator)) {
        header->line = input.line_number();
        return header;
      }
    lines.emplace_back(*line);
  }
  for (const char separator : state_separators)
    if (is_bare_table(std::vector<std::string_view>(lines.begin(), lines.end()), separator))
      return StateHeader{
          .separator = separator, .titles = {"time", "entity", "state"}, .state = 2, .entity = {1}};
  return std::nullopt;
}

}  // namespace rankscope::state_table
