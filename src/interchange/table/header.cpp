#include "interchange/table/header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"
#include "interchange/table/cells.hpp"
#include "interchange/table/tally.hpp"

namespace rankscope::table {
namespace {

constexpr size_t most_title_rows = 100;
constexpr size_t most_columns = 1000;

bool is_title_letter(char letter) {
  return static_cast<unsigned char>(letter) >= 128 || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

/// The unit that the title has after `stem`, which may be none. Nothing if it is another title.
std::optional<std::string> unit_after(std::string_view stem, const Title& title) {
  if (letters_of(title.label) == stem) return title.unit;
  std::string rest = letters_of(title.text);
  if (!rest.starts_with(stem)) return std::nullopt;
  rest.erase(0, rest.compare(stem.size(), 2, "in") == 0 ? stem.size() + 2 : stem.size());
  // The s of "times" is no unit.
  const bool is_apart = title.text.size() > 1 && !is_title_letter(title.text[title.text.size() - 2]);
  if (rest == "s" && !is_apart) return stem.size() > 1 ? std::optional("") : std::nullopt;
  return nanoseconds_in(rest) && (rest.size() > 1 || is_apart) ? std::optional(rest) : std::nullopt;
}

/// Sets the title's unit, if it is one of the role's.
bool takes_title(const Role& role, std::string_view stems, Title& title) {
  if (!role.is_time) return is_among(title.label, stems);
  for (const std::string_view stem : split(stems, ' ')) {
    // The stem "*" stands for a title that is only a unit.
    const bool is_unit = stem == "*" && title.text.size() > 1 && nanoseconds_in(title.text);
    if (const auto unit = is_unit ? title.text : unit_after(stem, title)) {
      title.unit = *unit;
      return true;
    }
  }
  return false;
}

/// False if the user named a role or a title that is not there.
bool assign_roles(Header& header, const Layout& layout, const Choices& choices) {
  header.layout = &layout;
  bool has_all = true;
  for (const auto& [role, title] : choices.columns) {
    std::vector<size_t>& columns = header.columns[role];
    const auto column = header.column_titled(title);
    if (column) columns.push_back(*column);
    has_all = has_all && (column || title == "none") &&
              (role == "ignore" || std::ranges::count(layout.roles, role, &Role::name) > 0);
  }
  for (const Role& role : layout.roles) {
    if (header.columns.contains(role.name)) continue;
    std::vector<size_t> columns;
    for (const std::string_view stems : split(role.titles, '|')) {
      for (size_t column = 0; column < header.titles.size() && !stems.empty(); ++column)
        if (!header.has_role(column) && takes_title(role, stems, header.titles[column]))
          columns.push_back(column);
      if (!columns.empty()) break;
    }
    header.columns[role.name] = columns;
  }
  return has_all;
}

std::vector<std::string> missing_roles(const Header& header) {
  std::vector<std::string> names;
  for (const Role& role : header.layout->roles)
    if (role.is_needed && header.all(role.name).empty()) names.push_back(role.name);
  return names;
}

/// A line that may be the header.
struct Candidate {
  Header header;
  Cells first_row;
  bool is_comment = false;
};

std::vector<std::string> first_lines(const Path& path) {
  const std::string head = head_of(path);
  // Without a line end it is some other file, whose first line may be too long to read.
  if (head.find_first_of("\r\n") == std::string::npos) return {};
  TextInput input(path);
  std::vector<std::string> lines;
  size_t bytes = 0;
  while (lines.size() < 2 * most_title_rows && bytes < head.size()) {
    const auto line = input.next_line();
    if (!line) break;
    bytes += lines.emplace_back(*line).size();
  }
  return lines;
}

/// Up to `most`, or to one that leaves a quote open.
std::vector<Cells> rows_among(std::span<const std::string> lines, const Dialect& dialect, size_t most) {
  std::vector<Cells> rows;
  Cells cells;
  for (const std::string& line : lines) {
    if (rows.size() == most || !split_row(line, dialect, cells)) break;
    if (holds_data(cells)) rows.push_back(cells);
  }
  return rows;
}

/// Comments come last: gnuplot and NumPy put the header in one, but others may only look like it.
std::vector<Candidate> candidates_in(std::span<const std::string> lines) {
  std::vector<Candidate> candidates;
  for (size_t index = 0; index < lines.size() && index <= most_title_rows; ++index)
    for (Dialect dialect : all_dialects()) {
      std::string line = lines[index];
      const bool is_comment = line.starts_with('#') && line.find_first_of(",;\t|") != 1;
      if (is_comment) line[0] = ' ';
      const Cells titles = split_titles(line, dialect);
      if (titles.size() < 2 || titles.size() > most_columns) continue;
      std::vector<Cells> rows = rows_among(lines.subspan(index + 1), dialect, 2);
      Cells row = rows.empty() ? Cells() : std::move(holds_units(rows[0]) ? rows.back() : rows[0]);
      // Any sentence is words between spaces.
      if (dialect.separator == ' ' && row.size() != titles.size()) continue;
      candidates.push_back({{.dialect = dialect, .line = index + 1, .titles = {titles.begin(), titles.end()}},
                            std::move(row),
                            is_comment && lines[index].starts_with("# ")});
    }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(candidate.is_comment, candidate.header.dialect.separator == ' ');
  });
  return candidates;
}

int64_t needed_roles(const Layout* layout) {
  return std::ranges::count(layout->roles, true, &Role::is_needed);
}

/// It has words for titles, and a row as wide with a number in it.
bool looks_like_table(const Candidate& candidate) {
  const auto is_number = [](std::string_view text) { return numeral_in(text).has_value(); };
  return candidate.first_row.size() == candidate.header.titles.size() &&
         std::ranges::none_of(candidate.header.titles, is_number, &Title::text) &&
         std::ranges::any_of(candidate.first_row, is_number) &&
         candidate.header.titles[0].text.find_first_of("{<") == std::string::npos;
}

std::string show_all_titles(const Header& header) {
  std::vector<size_t> columns(header.titles.size());
  std::iota(columns.begin(), columns.end(), 0);
  return show_titles(header, columns);
}

void refuse_choices(const std::string& place, const Header& header, const Choices& choices) {
  std::vector<std::string> roles;
  roles.reserve(header.layout->roles.size() + 1);
  for (const Role& role : header.layout->roles) roles.push_back(role.name);
  roles.emplace_back("ignore");
  for (const auto& [role, title] : choices.columns) {
    if (title != "none" && !header.column_titled(title))
      throw Error("{}: --column {}={}: there is no such column, only {}", place, role, title,
                  show_all_titles(header));
    if (std::ranges::count(roles, role) == 0)
      throw Error("{}: --column {}={}: a table of {} has only the roles {}", place, role, title,
                  header.layout->noun, show_list(roles));
  }
}

}  // namespace

std::string letters_of(std::string_view text) {
  std::string name = lower_case(text);
  for (const std::string_view unseen : {"\u00a0", "\u200b", "\ufeff"})
    for (size_t at = 0; (at = name.find(unseen)) != std::string::npos;) name.erase(at, unseen.size());
  std::erase_if(name, [](char letter) { return !is_title_letter(letter); });
  return name;
}

bool is_among(std::string_view title, std::string_view words) {
  return std::ranges::count(split(words, ' '), letters_of(title)) > 0;
}

Title::Title(std::string_view cell) : text(cell), label(cell) {
  std::string narrow = text;
  for (const auto& [wide, usual] : {std::pair("\uff08", "("), {"\uff09", ")"}})
    if (const size_t at = narrow.find(wide); at != std::string::npos) narrow.replace(at, 3, usual);
  cell = narrow;
  const bool has_brackets = cell.ends_with(')') || cell.ends_with(']');
  const size_t mark = cell.find_last_of(has_brackets ? "([" : " _/,.-");
  if (mark == std::string_view::npos || mark == 0) return;
  std::string_view rest = trimmed(cell.substr(mark + 1, cell.size() - mark - (has_brackets ? 2 : 1)));
  std::string_view stem = trimmed(cell.substr(0, mark));
  const bool has_in = stem.ends_with(" in") || stem.ends_with("_in");
  if (rest.starts_with("in ")) rest.remove_prefix(3);
  // Otherwise "time_min" may be a minimum, "grid h" a width, and "MB/s" is a rate.
  const bool is_short = nanoseconds_in(rest).value_or(INFINITY) <= 1e9 &&
                        (cell[mark] != '/' || is_among(stem, "t time timestamp runtime cost duration"));
  if (!has_brackets && !is_short && !(has_in && nanoseconds_in(rest))) return;
  label = stem.substr(0, stem.size() - (has_in ? 3 : stem.ends_with(',') ? 1 : 0));
  unit = rest;
}

std::optional<size_t> Header::column_titled(std::string_view typed) const {
  auto found = std::ranges::find(titles, typed, &Title::text);
  for (const auto part : {&Title::text, &Title::label})
    if (found == titles.end() && !letters_of(typed).empty())
      found = std::ranges::find(titles, letters_of(typed),
                                [&](const Title& one) { return letters_of(one.*part); });
  return found == titles.end() ? std::nullopt : std::optional<size_t>(found - titles.begin());
}

const std::vector<size_t>& Header::all(const std::string& role) const {
  static const std::vector<size_t> none;
  const auto found = columns.find(role);
  return found == columns.end() ? none : found->second;
}

bool Header::has_role(size_t column) const {
  return std::ranges::any_of(columns,
                             [&](const auto& role) { return std::ranges::count(role.second, column) > 0; });
}

std::optional<Header> find_header(const Path& path, std::span<const Layout* const> layouts,
                                  const Choices& choices) {
  const std::vector<std::string> lines = first_lines(path);
  std::vector<const Layout*> ordered(layouts.begin(), layouts.end());
  std::ranges::stable_sort(ordered, std::greater(), needed_roles);
  const std::vector<Candidate> candidates = candidates_in(lines);
  for (const Layout* layout : ordered)
    for (const Candidate& candidate : candidates) {
      Header header = candidate.header;
      if (assign_roles(header, *layout, choices) && missing_roles(header).empty() &&
          (layout->accepts == nullptr || layout->accepts(header, candidate.first_row)))
        return header;
    }
  for (const Layout* layout : ordered)
    for (const Dialect& dialect : all_dialects()) {
      if (layout->implied_titles == nullptr) break;
      const Cells titles = layout->implied_titles(rows_among(lines, dialect, most_title_rows));
      Header header{.dialect = dialect, .titles = {titles.begin(), titles.end()}};
      if (!titles.empty() && assign_roles(header, *layout, choices)) return header;
    }
  return std::nullopt;
}

void refuse_if_table(const Path& path, std::span<const Layout* const> layouts, const Choices& choices) {
  if (head_of(path).find('\0') != std::string::npos) return;
  std::optional<Header> nearest;
  std::pair<int64_t, int64_t> best{0, 0};  // the roles that it has, and those of them that are needed
  for (const Candidate& candidate : candidates_in(first_lines(path)))
    for (const Layout* layout : layouts) {
      Header header = candidate.header;
      assign_roles(header, *layout, choices);
      const std::pair<int64_t, int64_t> found(
          std::ranges::count_if(layout->roles,
                                [&](const Role& role) { return !header.all(role.name).empty(); }),
          needed_roles(layout) - std::ssize(missing_roles(header)));
      const bool is_plain = header.dialect.separator != ' ' || header.line == 1;
      if (is_plain && (found.first > 1 || looks_like_table(candidate)) && (!nearest || found > best))
        std::tie(nearest, best) = std::pair(std::move(header), found);
    }
  if (!nearest) return;
  const std::string place = fmt::format("{}:{}", path.string(), nearest->line);
  refuse_choices(place, *nearest, choices);
  const std::vector<std::string> missing = missing_roles(*nearest);
  const bool is_near = best.first > 1 && !missing.empty();
  std::vector<std::string> kinds;
  for (const Layout* layout : layouts) {
    const std::vector<std::string> needed = missing_roles({.layout = layout});
    kinds.push_back(
        fmt::format("{} need {}", layout->noun, needed.empty() ? layout->roles[0].name : show_list(needed)));
  }
  throw Error("{}: {}; name columns with --column {}=TITLE ({})", place,
              is_near
                  ? fmt::format("as a table of {} this lacks {}, for it has only {}", nearest->layout->noun,
                                show_list(missing), show_all_titles(*nearest))
                  : fmt::format("the titles {} do not say what this table holds", show_all_titles(*nearest)),
              is_near ? missing[0] : "ROLE", fmt::join(kinds, "; "));
}

std::string show_titles(const Header& header, std::span<const size_t> columns) {
  constexpr size_t most_named = 10;
  std::vector<std::string> names;
  for (const size_t column : columns.first(std::min(most_named, columns.size())))
    names.push_back("'" + excerpt(header.titles[column].text) + "'");
  if (columns.size() > most_named) names.push_back(fmt::format("{} more", columns.size() - most_named));
  return show_list(names);
}

}  // namespace rankscope::table
