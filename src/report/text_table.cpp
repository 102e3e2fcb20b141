#include "report/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/names.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

constexpr size_t gap = 2;

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

std::string show_number(double value, Unit unit) {
  switch (unit) {
    case Unit::seconds:
      return show_seconds(value);
    case Unit::moment:
      return fmt::format("{:.6f} s", value);
    case Unit::bytes:
      return show_bytes(value);
    case Unit::share:
      return show_share(value);
    case Unit::ratio:
      return fmt::format("{:.2f}x", value);
    default:
      return fmt::format("{:.6g}", value);
  }
}

std::string show(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell.value))
    return printable(unit == Unit::site       ? short_site(*text)
                     : unit == Unit::function ? short_function(*text)
                                              : *text);
  if (const auto* number = std::get_if<double>(&cell.value)) return show_number(*number, unit);
  if (const auto* whole = std::get_if<int64_t>(&cell.value))
    return unit == Unit::bytes                            ? show_bytes(static_cast<double>(*whole))
           : unit == Unit::count || unit == Unit::repeats ? show_count(*whole)
                                                          : std::to_string(*whole);
  if (const auto* ranks = std::get_if<std::vector<int>>(&cell.value)) {
    std::vector<int> sorted = *ranks;
    std::ranges::sort(sorted);
    return sorted.empty() ? "-" : show_ranges(sorted, 20);
  }
  if (const auto* flag = std::get_if<bool>(&cell.value)) return *flag ? "yes" : "no";
  return "-";
}

bool is_telling(const Cell& cell, Unit unit) {
  if (unit == Unit::repeats) return cell.value != Cell(1).value;
  if (unit == Unit::remark) return cell.value != Cell(false).value;
  return !cell.is_null();
}

/// The values carry their units, so "total_s" is headed "total".
std::string heading(const Field& field) {
  if (field.is_named_by_user) return printable(field.name);
  std::string name = field.name == "seconds" ? "time" : printable(field.name);
  if (name.ends_with("_s")) name.resize(name.size() - 2);
  std::ranges::replace(name, '_', ' ');
  return name;
}

/// Cuts from the middle, since names differ at both ends. An indentation is kept.
std::string shortened(const std::string& text, size_t width) {
  const size_t length = text_width(text);
  if (length <= width) return text;
  const size_t indent = std::min(text.find_first_not_of(' '), (width - 2) * 2 / 3);
  const size_t head = indent + (width - 2 - indent) / 3;
  std::string kept;
  size_t character = 0;
  for (const char byte : text) {
    if (starts_character(byte) && ++character == head + 1) kept += "..";
    if (character <= head || character > length - (width - 2 - head)) kept += byte;
  }
  return kept;
}

struct TextColumn {
  const Field* field;
  std::vector<std::string> cells;  ///< the heading first
  size_t width = 0;
  bool is_text = false;
  bool has_value = false;
};

size_t total_width(const std::vector<TextColumn>& columns) {
  return std::accumulate(columns.begin(), columns.end(), size_t{0},
                         [](size_t sum, const TextColumn& column) { return sum + gap + column.width; });
}

void narrow_texts(std::vector<TextColumn>& columns, size_t width, size_t narrowest) {
  while (total_width(columns) > width) {
    TextColumn& widest =
        *std::ranges::max_element(columns, {}, [](const TextColumn& c) { return c.is_text ? c.width : 0; });
    if (!widest.is_text || widest.width <= narrowest) return;
    --widest.width;
  }
}

/// Sites that are mere offsets go first, where there is a column of functions to stand for them.
int expendability(const TextColumn& column, const std::vector<TextColumn>& all) {
  const auto is_offset = [](const std::string& cell) {
    return cell.find("+0x") != std::string::npos || cell == "-";
  };
  const bool has_callers =
      std::ranges::any_of(all, [](const TextColumn& other) { return other.field->name == "caller"; });
  if (column.field->unit == Unit::site && has_callers &&
      std::all_of(column.cells.begin() + 1, column.cells.end(), is_offset))
    return Field::never_in_text;
  return column.field->expendable;
}

/// Gives the headings of the columns that it left out.
std::vector<std::string> fit(std::vector<TextColumn>& columns, size_t width) {
  std::vector<std::string> left_out;
  constexpr size_t comfortable = 32;
  constexpr size_t legible = 8;
  for (;;) {
    std::vector<TextColumn> trial;
    trial.reserve(columns.size());
    for (const TextColumn& column : columns)
      trial.push_back({column.field, {}, column.width, column.is_text});
    narrow_texts(trial, width, comfortable);
    const auto spare =
        std::ranges::max_element(columns, {}, [&](const TextColumn& c) { return expendability(c, columns); });
    if (total_width(trial) <= width || expendability(*spare, columns) == 0) break;
    if (expendability(*spare, columns) != Field::never_in_text) left_out.push_back(spare->cells.front());
    columns.erase(spare);
  }
  narrow_texts(columns, width, legible);
  return left_out;
}

std::vector<TextColumn> columns_of(const Table& table, uint64_t limit) {
  std::vector<TextColumn> columns;
  columns.reserve(table.fields.size());
  for (const Field& field : table.fields) columns.push_back({&field, {heading(field)}});
  table.for_each_row([&](const Row& row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i].cells.push_back(show(row[i], columns[i].field->unit));
      columns[i].has_value |= is_telling(row[i], columns[i].field->unit);
      columns[i].is_text |= std::holds_alternative<std::string>(row[i].value) ||
                            std::holds_alternative<std::vector<int>>(row[i].value);
    }
    return columns[0].cells.size() <= limit;
  });
  for (TextColumn& column : columns)
    for (const std::string& cell : column.cells) column.width = std::max(column.width, text_width(cell));
  std::erase_if(columns, [](const TextColumn& column) {
    return !column.has_value || column.field->expendable == Field::never_in_text;
  });
  return columns;
}

std::string as_list(const std::vector<TextColumn>& columns, size_t width) {
  size_t label_width = 0;
  for (const TextColumn& column : columns) label_width = std::max(label_width, text_width(column.cells[0]));
  std::string text;
  for (const TextColumn& column : columns)
    text +=
        fmt::format("  {:{}}  {}\n", column.cells[0], label_width,
                    shortened(column.cells[1], std::max(width, label_width + 24) - label_width - 2 * gap));
  return text;
}

}  // namespace

size_t text_width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string text_table(const Table& table, uint64_t limit, size_t width) {
  std::vector<TextColumn> columns = columns_of(table, limit);
  if (columns.empty()) return "";
  if (table.is_record && table.size() == 1) return as_list(columns, width);
  const std::vector<std::string> left_out = fit(columns, width);
  std::string text;
  for (size_t row = 0; row < columns[0].cells.size(); ++row) {
    for (const TextColumn& column : columns) {
      const std::string cell = shortened(column.cells[row], column.width);
      const size_t padding = column.width - text_width(cell);
      text.append(gap + (column.is_text ? 0 : padding), ' ')
          .append(cell)
          .append(column.is_text ? padding : 0, ' ');
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  if (!left_out.empty()) text += shortened("  (no room for " + show_list(left_out, "or") + ")", width) + '\n';
  return text;
}

}  // namespace rankscope
