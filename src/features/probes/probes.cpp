#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <map>

#include "base/text.hpp"
#include "features/probes/feature.hpp"
#include "features/probes/sheets.hpp"
#include "report/text_table.hpp"

namespace rankscope {
namespace {

using probes::Sheet;
using probes::SheetColumn;
using resources::ProbeRecord;
using resources::ProbeTally;

struct ProbeSum {
  uint64_t count = 0;
  long double total = 0;  // holds any 64-bit integer exactly
  long double lowest = std::numeric_limits<long double>::max();
  long double highest = std::numeric_limits<long double>::lowest();
  bool is_whole = true;

  void add(const resources::ProbeValue& value) {
    const auto* whole = std::get_if<int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    if (whole == nullptr && (real == nullptr || !std::isfinite(*real))) return;
    const long double number = whole != nullptr ? static_cast<long double>(*whole) : *real;
    *this = {count + 1, total + number, std::min(lowest, number), std::max(highest, number),
             is_whole && whole != nullptr};
  }

  Cell cell(long double number) const {
    return is_whole && std::abs(number) < 0x1p63L ? Cell(static_cast<int64_t>(number))
                                                  : Cell(static_cast<double>(number));
  }
};

const char* probe_unit_name(Unit unit) {
  return unit == Unit::seconds ? "s" : unit == Unit::bytes ? "bytes" : "";
}

std::string show_probe_number(const Cell& cell, std::string_view unit) {
  if (cell.is_null()) return "-";
  const auto* whole = std::get_if<int64_t>(&cell.value);
  const double number = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cell.value);
  if (unit == "s") return show_seconds(number);
  if (unit == "bytes") return show_bytes(number);
  return whole != nullptr ? show_count(*whole) : fmt::format("{:.6g}", number);
}

constexpr std::array probe_statistics = {"total", "mean", "min", "max"};

std::vector<Field> probe_sum_fields(std::vector<Field> fields) {
  fields.insert(fields.end(), {{"field"}, {"count", Unit::count}});
  for (const char* name : probe_statistics) fields.push_back({name});
  fields.push_back({"unit"});
  return fields;
}

void add_probe_sum(Table& table, Row row, const SheetColumn& column, const ProbeSum& sum) {
  const Unit unit = column.field.unit;
  row.insert(row.end(),
             {column.field.name, sum.count, column.adds_up && !column.is_label ? sum.cell(sum.total) : Cell(),
              column.is_label ? Cell() : Cell(static_cast<double>(sum.total / sum.count)),
              sum.cell(sum.lowest), sum.cell(sum.highest), text_or_null(probe_unit_name(unit))});
  table.rows.push_back(std::move(row));
}

void summarise_probe(const Sheet& sheet, Table& summary, Table& ranks) {
  for (size_t index = 0; index < sheet.columns.size(); ++index) {
    const SheetColumn& column = sheet.columns[index];
    ProbeSum all;
    std::map<int, ProbeSum> by_rank;
    for (const ProbeRecord& record : sheet.records) {
      all.add(record.values[index]);
      by_rank[record.rank].add(record.values[index]);
    }
    std::erase_if(by_rank, [](const auto& rank) { return rank.second.count == 0; });
    if (by_rank.empty()) continue;
    const auto most = std::ranges::max_element(by_rank, {}, [&](const auto& rank) {
      return column.adds_up ? rank.second.total : rank.second.highest;
    });
    add_probe_sum(summary, {sheet.name}, column, all);
    Cell& top_rank = summary.rows.back().emplace_back();
    if (!column.is_label) top_rank.value = int64_t{most->first};
    for (const auto& [rank, sum] : by_rank) add_probe_sum(ranks, {sheet.name, rank}, column, sum);
  }
}

/// Each row has its own unit, which a table's columns cannot say.
Listing probe_summary_text(Table summary) {
  const auto unit_field = std::ranges::find(summary.fields, "unit", &Field::name);
  unit_field->expendable = Field::never_in_text;
  const size_t unit = unit_field - summary.fields.begin();
  for (Row& row : summary.rows)
    for (size_t i = unit - probe_statistics.size(); i < unit; ++i)
      row[i] = show_probe_number(row[i], row[unit].is_null() ? "" : std::get<std::string>(row[unit].value));
  constexpr size_t width = 110;
  return {"Summary (--table ranks gives it by rank)", text_table(summary, UINT64_MAX, width)};
}

Cell probe_value_cell(const resources::ProbeValue& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return std::isfinite(*real) ? Cell(*real) : Cell();
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return {};
}

Table probe_records_table(Sheet sheet) {
  Table table{.name = "probe." + sheet.name,
              .title = fmt::format("Records of {} ({})", printable(sheet.name), printable(sheet.target)),
              .fields = {{"rank", Unit::number},
                         {"thread", Unit::number, 2},
                         {"hit", Unit::number},
                         {"start_s", Unit::moment, 1}},
              .streamed_rows = sheet.records.size(),
              .when_empty = "",
              .rows_in_text = 8};
  std::ranges::transform(sheet.columns, std::back_inserter(table.fields), &SheetColumn::field);
  table.stream = [records = std::make_shared<std::vector<ProbeRecord>>(std::move(sheet.records))](
                     const RowVisitor& visit) {
    for (Row row; const ProbeRecord& record : *records) {
      row = {record.rank, record.thread, record.hit, seconds(record.interval.begin)};
      std::ranges::transform(record.values, std::back_inserter(row), probe_value_cell);
      if (!visit(row)) return;
    }
  };
  return table;
}

std::string why_never_hit(const Sheet& sheet) {
  const size_t space = sheet.target.find(' ');
  const std::string kind = sheet.target.substr(0, space);
  if (kind == "calls") return "no recorded MPI or I/O call was made at " + sheet.target.substr(space + 1);
  if (kind == "function" || kind == "statement")
    return fmt::format("probes are placed in MPI_Init, and {} did not begin after that", sheet.target);
  return sheet.target + " did not run";
}

/// The mean of what was taken out of each record's time, and of how far the rest can be trusted. It warns if
/// most hits are shorter than that.
std::pair<Cell, Cell> own_cost_of(const Sheet& sheet, std::vector<std::string>& warnings) {
  if (sheet.records.empty()) return {};
  double own = 0, doubt = 0;
  size_t unresolved = 0;
  for (const ProbeRecord& record : sheet.records) {
    own += seconds(record.own) / static_cast<double>(sheet.records.size());
    doubt += seconds(record.doubt) / static_cast<double>(sheet.records.size());
    unresolved += record.interval.length() - record.own < record.doubt ? 1 : 0;
  }
  const bool has_times = std::ranges::any_of(sheet.columns, [](const SheetColumn& column) {
    return column.field.unit == Unit::seconds && column.adds_up;
  });
  if (has_times && 2 * unresolved > sheet.records.size())
    warnings.push_back(
        fmt::format("probe '{}': most hits take less than the {} that it can resolve, so its times are "
                    "mostly error; probe the "
                    "loop around it, or use a macro",
                    sheet.name, show_seconds(doubt)));
  return {own, doubt};
}

void define_probe(const Sheet& sheet, const Run& run, Table& definitions,
                  std::vector<std::string>& warnings) {
  uint64_t hits = 0;
  uint64_t lost = 0;
  std::map<std::string, std::vector<int>> problems;
  for (const ProbeTally& tally : sheet.tallies) {
    hits += tally.seen;
    lost += tally.lost;
    if (!tally.problem.empty()) problems[tally.problem].push_back(tally.rank);
  }
  std::string fields;
  for (const SheetColumn& column : sheet.columns) fields += (fields.empty() ? "" : ", ") + column.field.name;
  const auto [own, resolution] = own_cost_of(sheet, warnings);
  definitions.rows.push_back({sheet.name, sheet.target, sheet.ranks.empty() ? Cell() : Cell(sheet.ranks),
                              sheet.every, fields, hits, sheet.records.size(), lost, own, resolution});
  const int last_rank = static_cast<int>(run.trace.ranks.size()) - 1;
  if (!sheet.ranks.empty() && sheet.ranks.back() > last_rank)
    warnings.push_back(fmt::format("probe '{}' is for {}, but the last rank of this run is {}", sheet.name,
                                   show_ranks(sheet.ranks), last_rank));
  if (lost > 0 && problems.empty())
    warnings.push_back(fmt::format(
        "probe '{}' lost {} whose end never came, as after an exception, a longjmp or the end of the process",
        sheet.name, show_count(static_cast<int64_t>(lost), "hit")));
  const bool is_asked_for = sheet.ranks.empty() || !sheet.tallies.empty();
  if (hits == 0 && sheet.records.empty() && problems.empty() && is_asked_for)
    warnings.push_back(fmt::format("probe '{}' was never hit: {}{}", sheet.name, why_never_hit(sheet),
                                   std::ssize(run.selection.ranks()) <= last_rank || !sheet.ranks.empty()
                                       ? " on the chosen ranks"
                                       : ""));
}

Table probe_file_table(const Trace& trace) {
  Table table{
      .name = "file", .title = "Probe file", .fields = {{"line", Unit::number}, {"text"}}, .in_text = false};
  const std::string text = probes::stored_probe_file(trace);
  if (text.empty()) return table;
  for (const std::string_view line : split(text, '\n'))
    table.rows.push_back({table.rows.size() + 1, std::string(line)});
  return table;
}

}  // namespace

Report analyse_probes(const Request& request) {
  const Run& run = request.run();
  Report report;
  std::vector<Sheet> sheets = probes::read_sheets(run, report.warnings);
  Table summary{
      .name = "summary", .title = "Summary", .fields = probe_sum_fields({{"probe"}}), .in_text = false};
  summary.fields.push_back({"top_rank", Unit::number, 1});
  Table ranks{.name = "ranks",
              .title = "By rank",
              .fields = probe_sum_fields({{"probe"}, {"rank", Unit::number}}),
              .in_text = false};
  Table definitions{.name = "definitions",
                    .title = "Probes",
                    .fields = {{"probe"},
                               {"target"},
                               {"ranks", Unit::plain, 1},
                               {"every", Unit::repeats, 1},
                               {"fields", Unit::plain, 3},
                               {"hits", Unit::count},
                               {"records", Unit::count},
                               {"lost", Unit::count, 2},
                               {"own_cost_s", Unit::seconds, 2},
                               {"resolution_s", Unit::seconds, 2}},
                    .when_empty = ""};
  for (const Sheet& sheet : sheets) {
    summarise_probe(sheet, summary, ranks);
    define_probe(sheet, run, definitions, report.warnings);
  }
  if (sheets.empty())
    report.summary.emplace_back(
        "This run had no probes. Define some in a file, and give it to 'rankscope record --probes'.");
  if (!summary.rows.empty()) report.listings.push_back(probe_summary_text(summary));
  report.tables.reserve(sheets.size() + 4);
  for (Sheet& sheet : sheets) report.tables.push_back(probe_records_table(std::move(sheet)));
  report.tables.insert(report.tables.end(), {summary, ranks, definitions, probe_file_table(run.trace)});
  return report;
}

}  // namespace rankscope
