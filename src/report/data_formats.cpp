// JSON and CSV.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/render.hpp"

namespace rankscope {
namespace {

constexpr int schema = 1;

/// Hands the text on whenever a good amount has gathered.
struct Buffer {
  const Sink& sink;
  std::string text;

  void flush(size_t at_least = 0) {
    if (text.size() < at_least) return;
    sink(text);
    text.clear();
  }

  template <class WriteRow>
  void rows(const Table& table, const RenderOptions& options, const WriteRow& write) {
    uint64_t written = 0;
    table.for_each_row([&](const Row& row) {
      write(row, written == 0);
      flush(size_t{64} * 1024);
      return ++written != options.limit;
    });
  }
};

bool is_simple(const std::string& text) {
  return std::ranges::all_of(
      text, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; });
}

void append_object(std::string& out, const std::vector<Field>& fields, const Row& row) {
  out += '{';
  for (size_t column = 0; column < fields.size(); ++column) {
    if (column > 0) out += ", ";
    append_json(out, fields[column].name);
    out += ": ";
    append_json(out, row[column]);
  }
  out += '}';
}

void append_finding(std::string& out, const Finding& f) {
  static const std::vector<Field> fields = {{"kind"},  {"title"},   {"message"}, {"seconds"},
                                            {"share"}, {"ranks"},   {"site"},    {"caller"},
                                            {"next"},  {"start_s"}, {"end_s"},   {"part_of"}};
  append_object(out, fields,
                {f.kind, f.title, f.message, f.seconds, f.share, f.ranks, f.site, text_or_null(f.caller),
                 text_or_null(f.next), f.start_s, f.end_s, f.part_of});
}

/// What a column's values are, as programs are told; null if it has no unit.
Cell unit_name(Unit unit) {
  switch (unit) {
    case Unit::plain:
      return {};
    case Unit::number:
      return "identifier";
    case Unit::count:
    case Unit::repeats:
      return "count";
    case Unit::remark:
      return "flag";
    case Unit::seconds:
    case Unit::moment:
      return "seconds";
    case Unit::bytes:
      return "bytes";
    case Unit::share:
      return "share";
    case Unit::ratio:
      return "ratio";
    case Unit::site:
      return "site";
    case Unit::function:
      return "function";
  }
  return {};
}

void append_columns(std::string& out, const Table& table) {
  Row units;
  for (const Field& field : table.fields) units.push_back(unit_name(field.unit));
  out += out.empty() ? "\n  " : ",\n  ";
  append_json(out, table.name);
  out += ": ";
  append_object(out, table.fields, units);
}

template <class Item, class Append>
void append_list(std::string& out, std::string_view name, const std::vector<Item>& items,
                 const Append& append) {
  out += fmt::format(",\n \"{}\": [", name);
  for (const Item& item : items) {
    out += &item == items.data() ? "\n  " : ",\n  ";
    append(out, item);
  }
  out += ']';
}

void append_csv_text(std::string& out, const std::string& text) {
  std::string shown = is_simple(text) ? text : printable(text);
  // A spreadsheet would run these as formulas.
  if (const auto first = trimmed(shown);
      !first.empty() && std::string_view("=+-@").find(first[0]) != std::string::npos)
    shown.insert(0, 1, '\'');
  if (shown.find_first_of("\",;") == std::string::npos) {
    out += shown;
    return;
  }
  out += '"';
  for (const char letter : shown) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

void append_csv(std::string& out, const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell.value))
    append_csv_text(out, *text);
  else if (const auto* ranks = std::get_if<std::vector<int>>(&cell.value))
    out += fmt::to_string(fmt::join(*ranks, " "));
  else if (const auto* number = std::get_if<double>(&cell.value);
           !cell.is_null() && (number == nullptr || std::isfinite(*number)))
    append_json(out, cell);
}

}  // namespace

void append_json(std::string& out, const Cell& cell) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>)
          out += "null";
        else if constexpr (std::is_same_v<T, std::vector<int>>)
          out += fmt::format("[{}]", fmt::join(value, ", "));
        else if constexpr (!std::is_same_v<T, std::string>)
          out += std::isfinite(static_cast<double>(value)) ? fmt::to_string(value) : "null";
        else if (is_simple(value))
          out.append(1, '"').append(value).append(1, '"');
        else
          out += nlohmann::json(valid_utf8(value)).dump(-1, ' ', true);
      },
      cell.value);
}

void render_json(const Report& report, const RenderOptions& options, const Sink& sink) {
  const Table* only = options.table ? &report.table(*options.table) : nullptr;
  Buffer out{sink,
             fmt::format("{{\"schema\": {}, \"command\": \"{}\",\n \"tables\": {{", schema, report.command)};
  const char* separator = "\n  ";
  std::string columns;
  for (const Table& table : report.tables) {
    if (only != nullptr && only != &table) continue;
    out.text += std::exchange(separator, ",\n  ");
    append_json(out.text, table.name);
    out.text += ": [";
    out.rows(table, options, [&](const Row& row, bool is_first) {
      out.text += is_first ? "\n   " : ",\n   ";
      append_object(out.text, table.fields, row);
    });
    out.text += ']';
    append_columns(columns, table);
  }
  out.text += "},\n \"columns\": {" + columns + "}";
  append_list(out.text, "summary", report.summary, append_json);
  append_list(out.text, "findings", report.findings, append_finding);
  append_list(out.text, "warnings", report.warnings, append_json);
  out.text += "}\n";
  out.flush();
}

void render_csv(const Report& report, const RenderOptions& options, const Sink& sink) {
  if (report.tables.empty() && !options.table) return;
  const Table& table = options.table ? report.table(*options.table) : report.tables.front();
  Buffer out{sink};
  const auto write = [&](const Row& row, bool /*is_first*/) {
    for (const Cell& cell : row) {
      append_csv(out.text, cell);
      out.text += &cell == &row.back() ? '\n' : ',';
    }
  };
  Row header;
  for (const Field& field : table.fields) header.emplace_back(field.name);
  write(header, true);
  out.rows(table, options, write);
  out.flush();
}

}  // namespace rankscope
