// The reader's columns: their roles and units, and the line that says which were taken.
#include "interchange/table/reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"
#include "base/time_units.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/tally.hpp"

namespace rankscope::table {
namespace {

Cells texts_of(const Header& header) {
  Cells texts;
  std::ranges::transform(header.titles, std::back_inserter(texts), &Title::text);
  return texts;
}

}  // namespace

Reader::Reader(const Path& path, Header found, Choices choices)
    : path(path),
      header(std::move(found)),
      choices_(std::move(choices)),
      last_title_line_(header.line),
      columns_(header.titles.size()),
      rows_(path, header.dialect, header.line, texts_of(header)) {
  for (size_t column = 0; column < columns_.size(); ++column) set_unit(column, header.titles[column].unit);
  take_row_of_units();
  for (const auto& [title, unit] : choices_.units) {
    const auto column = header.column_titled(title);
    if (column) set_unit(*column, unit);
    if (!column && !title.empty())
      throw Error("{}:{}: --unit {}={}: there is no such column", path.string(), header.line, title, unit);
  }
  for (const Role& role : header.layout->roles) {
    const std::vector<size_t>& columns = header.all(role.name);
    if (columns.size() > 1 && !role.takes_several)
      throw Error("{}:{}: {} could each be the {}; choose with --column {}=TITLE, or rename one",
                  path.string(), header.line, show_titles(header, columns), role.name, role.name);
    if (role.is_time && !columns.empty()) has_unit(columns[0], true);
  }
}

void Reader::set_unit(size_t column, const std::string& unit) {
  columns_[column].unit = unit;
  columns_[column].worth = static_cast<Time>(nanoseconds_in(unit).value_or(0));
}

void Reader::take_row_of_units() {
  Rows ahead(path, header.dialect, header.line, texts_of(header));
  if (header.line == 0 || !ahead.next() || ahead.cells.size() > columns_.size() || !holds_units(ahead.cells))
    return;
  for (size_t column = 0; column < ahead.cells.size(); ++column)
    if (const std::string unit = unit_in(ahead.cells[column]); !unit.empty()) set_unit(column, unit);
  last_title_line_ = ahead.input().line_number();
  rows_.next();
}

std::optional<size_t> Reader::column(const std::string& role) const {
  const std::vector<size_t>& columns = header.all(role);
  return columns.empty() ? std::nullopt : std::optional(columns[0]);
}

bool Reader::is_chosen(const std::string& role) const {
  return std::ranges::any_of(choices_.columns, [&](const auto& choice) { return choice.first == role; });
}

std::vector<size_t> Reader::other_columns() const {
  std::vector<size_t> others;
  for (size_t column = 0; column < header.titles.size(); ++column)
    if (!header.has_role(column) && !header.titles[column].text.empty()) others.push_back(column);
  return others;
}

void Reader::scan(const std::function<bool(const Cells&)>& visit) const {
  constexpr int most_rows = 1 << 20;
  Rows rows(path, header.dialect, last_title_line_, texts_of(header));
  for (int count = 0; count < most_rows && rows.next(); ++count) {
    rows.cells.resize(columns_.size());
    if (!visit(rows.cells)) break;
  }
}

std::vector<Facts> Reader::survey(std::span<const size_t> columns) const {
  if (columns.empty()) return {};
  std::vector<Facts> facts(columns.size());
  std::vector<std::unordered_set<size_t>> seen(columns.size());
  std::vector<std::optional<uint64_t>> least(columns.size(), UINT64_MAX);
  scan([&](const Cells& cells) {
    for (size_t index = 0; index < columns.size(); ++index) {
      const std::string& text = cells[columns[index]];
      Facts& fact = facts[index];
      if (text.empty()) continue;
      ++fact.rows;
      if (!fact.repeats || !fact.varies)
        fact.repeats |= !seen[index].insert(std::hash<std::string>()(text)).second;
      fact.varies = seen[index].size() > 1;
      const auto number = number_in<uint64_t>(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
      least[index] = std::min(least[index], number);  // nothing is less than any number
      fact.largest = std::max(fact.largest, number.value_or(0));
      fact.counts_from_start = least[index].value_or(2) <= 1;
    }
    return true;
  });
  return facts;
}

void Reader::refuse_guess(const std::string& role, std::span<const size_t> candidates) const {
  if (candidates.empty() || is_chosen(role)) return;
  throw Error(
      "{0}:{1}: no column is called '{2}', but {3} may be it; say so with --column {4}, or else give "
      "--column {2}=none",
      path.string(), header.line, role, show_titles(header, candidates),
      shell_word(role + "=" + excerpt(header.titles[candidates[0]].text)));
}

void Reader::share_unit(size_t column, size_t other) {
  if (columns_[column].unit.empty()) set_unit(column, columns_[other].unit);
}

bool Reader::has_unit(size_t column, bool is_time) {
  for (const auto& [title, unit] : choices_.units)
    if (is_time && title.empty() && columns_[column].worth == 0) set_unit(column, unit);
  return columns_[column].worth > 0;
}

void Reader::fit_row() {
  if (cells().size() > columns_.size())
    throw Error("{}: {} cells, but the header has {}; put quotes around a cell that holds a {}",
                input().place(), cells().size(), columns_.size(),
                header.dialect.separator == ' ' ? "space" : "separator");
  cells().resize(columns_.size());
}

void Reader::refuse(size_t column, std::string_view rest) const {
  throw Error("{}: {} is {}, {}", input().place(), excerpt(header.titles[column].text),
              cell(column).empty() ? "empty" : "'" + excerpt(cell(column)) + "'", rest);
}

bool Reader::has_assumed_seconds() const {
  return std::ranges::any_of(columns_, [](const Column& column) {
    return column.defaults_to_seconds && column.worth == 0 && (column.forms & bare) != 0;
  });
}

std::string Reader::describe(size_t index) const {
  const Column& column = columns_[index];
  std::string text = "'" + excerpt(header.titles[index].text) + "'";
  if ((column.forms & date) != 0)
    text += !column.is_day_first ? " as dates" : *column.is_day_first ? " as day/month" : " as month/day";
  else if ((column.forms & clock) != 0)
    text += " as clock times";
  else if ((column.forms & per_cent) != 0)
    text += " in per cent";
  else if ((column.forms & bare) != 0 && column.worth > 0)
    text += " in " + valid_utf8(column.unit);
  else if ((column.forms & with_unit) != 0)
    text += " in its cells' units";
  else if ((column.forms & bare) != 0 && column.defaults_to_seconds)
    text += " in s (or give --unit)";
  return text + (column.decimal == ',' ? " with a decimal comma" : "");
}

std::string Reader::description() const {
  constexpr size_t most_named = 10;
  std::vector<std::string> parts;
  for (const Role& role : header.layout->roles) {
    const std::vector<size_t>& columns = header.all(role.name);
    std::vector<std::string> names;
    for (size_t index = 0; index < std::min(most_named, columns.size()); ++index)
      names.push_back(describe(columns[index]));
    if (columns.size() > most_named) names.push_back(fmt::format("{} more", columns.size() - most_named));
    if (names.empty()) continue;
    const bool is_namesake = columns.size() == 1 && letters_of(header.titles[columns[0]].label) == role.name;
    parts.push_back((is_namesake ? "" : role.name + " from ") + show_list(names));
  }
  std::vector<size_t> ignored = other_columns();
  std::ranges::copy(header.all("ignore"), std::back_inserter(ignored));
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     ignored.empty() ? "" : "; ignored " + show_titles(header, ignored));
}

}  // namespace rankscope::table
