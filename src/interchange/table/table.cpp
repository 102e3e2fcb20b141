#include "interchange/table/table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/text.hpp"

namespace rankscope::csv {
namespace {

void add_column(Header& header, size_t index, std::string_view title) {
  static const std::map<std::string, std::optional<size_t> Header::*> roles = {
      {"eventtype", &Header::type},    {"event", &Header::type},      {"type", &Header::type},
      {"name", &Header::name},         {"function", &Header::name},   {"region", &Header::name},
      {"process", &Header::process},   {"rank", &Header::process},    {"pid", &Header::process},
      {"processid", &Header::process}, {"mpirank", &Header::process}, {"thread", &Header::thread},
      {"threadid", &Header::thread},   {"tid", &Header::thread}};
  const std::string name = letters_of(title);
  if (const auto role = roles.find(name); role != roles.end()) {
    const bool is_rank = name.ends_with("rank");
    if (!(header.*role->second) || is_rank || name == "eventtype") header.*role->second = index;
    header.names_ranks |= is_rank;
  }
  for (const std::string_view stem : {"timestamp", "time", "ts"}) {
    if (!name.starts_with(stem)) continue;
    const std::string unit = name.substr(stem.size());
    const bool is_time = unit.empty() || unit_named(unit) || title.find_first_of("([") != std::string::npos;
    if (is_time && !header.time) {
      header.time = index;
      header.unit = unit;
    }
    break;
  }
}

}  // namespace

std::string letters_of(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; });
  for (const std::string_view space : {"\u00a0", "\u200b"})
    for (size_t at = 0; (at = name.find(space)) != std::string::npos;) name.erase(at, space.size());
  return name;
}

bool split_row(std::string_view text, char separator, std::vector<std::string>& cells) {
  cells.assign(1, {});
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted && text.substr(at, 2) == "\"\"")
      cells.back() += text[at++];
    else if (c == '"' && (quoted || cells.back().empty()))
      quoted = !quoted;
    else if (c == separator && !quoted)
      cells.emplace_back();
    else if (c != ' ' || !cells.back().empty())
      cells.back() += c;
  }
  for (std::string& cell : cells) {
    std::string_view rest = trimmed(cell);
    while (rest.ends_with("\u00a0")) rest.remove_suffix(2);
    while (rest.starts_with("\u00a0")) rest.remove_prefix(2);
    if (rest.size() < cell.size()) cell = std::string(rest);
  }
  return !quoted;
}

bool continue_row(TextInput& input, std::string_view start, char separator, std::vector<std::string>& cells) {
  constexpr int most_lines = 100;
  std::string row(start);
  for (int lines = 1; lines < most_lines && row.size() < TextInput::longest_line; ++lines) {
    const auto line = input.next_line();
    if (!line) break;
    if (split_row(row.append("\n").append(*line), separator, cells)) return true;
  }
  return false;
}

std::vector<std::string> Header::missing() const {
  std::vector<std::string> titles;
  if (!time) titles.emplace_back("Timestamp");
  if (!type) titles.emplace_back("Event Type");
  if (!name) titles.emplace_back("Name");
  return titles;
}

std::optional<Header> header_in(std::string_view line) {
  std::vector<std::string> cells;
  for (const char separator : {',', ';', '\t', '|'}) {
    split_row(line, separator, cells);
    Header header{separator, cells.size()};
    for (size_t index = 0; index < cells.size(); ++index) add_column(header, index, cells[index]);
    if (header.missing().size() > (header.process ? 2 : 1)) continue;
    const std::array used = {header.time, header.type, header.name, header.process, header.thread};
    for (size_t index = 0; index < cells.size(); ++index)
      if (!cells[index].empty() && std::ranges::count(used, std::optional(index)) == 0)
        header.ignored.push_back(cells[index]);
    return header;
  }
  return std::nullopt;
}

std::optional<Time> unit_named(std::string_view name) {
  static const std::map<std::string_view, Time> units = {{"s", 1'000'000'000},
                                                         {"sec", 1'000'000'000},
                                                         {"seconds", 1'000'000'000},
                                                         {"ms", 1'000'000},
                                                         {"msec", 1'000'000},
                                                         {"milliseconds", 1'000'000},
                                                         {"us", 1000},
                                                         {"\u00b5s", 1000},
                                                         {"\u03bcs", 1000},
                                                         {"\xb5s", 1000},
                                                         {"usec", 1000},
                                                         {"microseconds", 1000},
                                                         {"ns", 1},
                                                         {"nsec", 1},
                                                         {"nanoseconds", 1}};
  if (name.starts_with("in")) name.remove_prefix(2);
  const auto found = units.find(name);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> DecimalMarks::plain(std::string number) {
  std::erase_if(number, [](char c) { return c == ' ' || c == '\'' || c == '+'; });
  const size_t last = number.find_last_of(".,");
  if (last == std::string::npos || number.find_first_not_of("0123456789.,-eE") != std::string::npos)
    return number;
  const char mark = number[last];
  const char other = mark == '.' ? ',' : '.';
  const bool could_group = number.size() - last == 4 && last >= 1 && number[0] != '0';
  if (number.find(mark) < last && !could_group) return number;
  const bool alone = number.find_first_of(".,") == last;
  const char decimal = number.find(mark) < last ? other : mark;
  if (alone && could_group && last <= 3 && mark == ',' && decimal_ == 0 && separator_ != ';')
    return std::nullopt;
  if (decimal_ != 0 && decimal != decimal_) return std::nullopt;
  decimal_ = decimal;
  std::erase(number, decimal == '.' ? ',' : '.');
  std::ranges::replace(number, ',', '.');
  return number;
}

}  // namespace rankscope::csv
