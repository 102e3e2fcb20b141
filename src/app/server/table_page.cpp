#include "app/server/table_page.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"

namespace rankscope::server {
namespace {

constexpr std::array unit_words = {"plain",  "number", "count", "repeats", "remark", "seconds",
                                   "moment", "bytes",  "share", "ratio",   "site",   "function"};
static_assert(unit_words.size() == static_cast<size_t>(Unit::function) + 1);

std::optional<double> number_in(const Cell& cell) {
  if (const auto* whole = std::get_if<int64_t>(&cell.value)) return static_cast<double>(*whole);
  const auto* number = std::get_if<double>(&cell.value);
  return number != nullptr && std::isfinite(*number) ? std::optional(*number) : std::nullopt;
}

bool is_unknown(const Cell& cell) {
  return cell.is_null() || (std::holds_alternative<double>(cell.value) && !number_in(cell));
}

/// "a.c:9" comes before "a.c:10".
auto text_key(std::string_view text) {
  const size_t stem = text.find_last_not_of("0123456789") + 1;
  return std::tuple(text.substr(0, stem), text.size(), text);
}

/// Numbers come before all else.
bool is_less(const Cell& a, const Cell& b) {
  const auto x = number_in(a), y = number_in(b);
  if (x || y) return x && (!y || *x < *y);
  const auto *first = std::get_if<std::string>(&a.value), *second = std::get_if<std::string>(&b.value);
  return first != nullptr && second != nullptr ? text_key(*first) < text_key(*second) : a.value < b.value;
}

}  // namespace

Table page_of(const Table& table, const TablePage& page) {
  Table shown{.name = table.name, .fields = table.fields};
  if (!page.sort) {
    size_t index = 0;
    table.for_each_row([&](const Row& row) {
      if (index++ >= page.offset) shown.rows.push_back(row);
      return shown.rows.size() < page.rows;
    });
    return shown;
  }
  const auto column = std::ranges::find(table.fields, *page.sort, &Field::name) - table.fields.begin();
  if (column == std::ssize(table.fields))
    throw Error("the table {} has no column '{}'", table.name, *page.sort);
  const auto comes_before = [&](const Row& first, const Row& second) {
    const Cell &a = first[column], &b = second[column];
    if (is_unknown(a) || is_unknown(b)) return !is_unknown(a);
    return page.is_descending ? is_less(b, a) : is_less(a, b);
  };
  std::vector<Row>& rows = shown.rows;
  const size_t end = page.offset + page.rows;
  bool is_cut = false;
  const auto cut = [&] {
    std::ranges::stable_sort(rows, comes_before);
    is_cut = rows.size() >= end;
    if (is_cut) rows.resize(end);
  };
  table.for_each_row([&](const Row& row) {
    if (!is_cut || comes_before(row, rows[end - 1])) rows.push_back(row);
    if (rows.size() > 2 * end) cut();
    return true;
  });
  cut();
  rows.erase(rows.begin(), rows.begin() + std::min(std::ssize(rows), static_cast<ptrdiff_t>(page.offset)));
  return shown;
}

std::map<std::string, std::string> short_names_in(const std::vector<Table>& tables) {
  std::map<std::string, std::string> names;
  for (const Table& table : tables)
    for (const Row& row : table.rows)
      for (size_t column = 0; column < row.size(); ++column)
        if (const auto* name = std::get_if<std::string>(&row[column].value);
            name != nullptr && table.fields[column].unit == Unit::function)
          if (std::string shown = short_function(*name); shown != *name) names[*name] = std::move(shown);
  return names;
}

Object layout_of(const Table& table) {
  std::vector<Object> fields;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const Field& field = table.fields[column];
    std::optional<double> largest;
    for (const Row& row : table.rows) largest = std::max(largest, number_in(row[column]));
    fields.emplace_back()
        .add("name", field.name)
        .add("unit", unit_words[static_cast<size_t>(field.unit)])
        .add("in_text", field.expendable != Field::never_in_text)
        .add("is_named_by_user", field.is_named_by_user)
        .add("largest", largest);
  }
  return Object()
      .add("title", table.title)
      .add("rows", table.size())
      .add("in_text", table.in_text)
      .add("is_record", table.is_record)
      .add("when_empty", table.when_empty)
      .add_objects("fields", fields);
}

}  // namespace rankscope::server
