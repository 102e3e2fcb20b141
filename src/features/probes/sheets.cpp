#include "features/probes/sheets.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/probes/plan/probe_file.hpp"

namespace rankscope::probes {
namespace {

using format::ProbeField;
using format::ProbeMode;
using resources::Probe;
using resources::ProbeColumn;

SheetColumn sheet_column(const std::string& name, format::ChosenField chosen) {
  if (chosen.field == ProbeField::values) return {{.name = name, .is_named_by_user = true}, true};
  const std::string_view unit = quantities[static_cast<size_t>(chosen.field)].unit;
  const bool is_cpu = chosen.field == ProbeField::cpu;
  return {{name, unit == "s"       ? Unit::seconds
                 : unit == "bytes" ? Unit::bytes
                 : is_cpu          ? Unit::number
                                   : Unit::count},
          chosen.mode == ProbeMode::change,
          is_cpu};
}

/// For a column that the user did not name.
ChosenField field_as_recorded(const ProbeColumn& column, const std::vector<ChosenField>& before) {
  const bool is_value = column.chosen.field == ProbeField::values;
  const bool is_level = column.chosen.mode == ProbeMode::level;
  const bool is_usual =
      is_level == (is_value || quantities[static_cast<size_t>(column.chosen.field)].is_level);
  std::string name = is_usual ? column.name : column.name + (is_level ? "_level" : "_change");
  while (std::ranges::count(record_columns, name) > 0 ||
         std::ranges::count(before, name, &ChosenField::column) > 0)
    name += "_value";
  return {name, column.name, column.chosen};
}

std::vector<ChosenField> fields_to_show(const Probe& probe, const Definition* written) {
  std::vector<ChosenField> fields;
  if (written == nullptr) {
    for (const ProbeColumn& column : probe.columns) fields.push_back(field_as_recorded(column, fields));
    return fields;
  }
  std::ranges::copy_if(written->fields, std::back_inserter(fields), std::not_fn(&ChosenField::is_all_values));
  for (const ChosenField& field : written->fields)
    for (const ProbeColumn& column : probe.columns)
      if (field.is_all_values() && column.chosen == field.recorded)
        fields.push_back(field_as_recorded(column, fields));
  return fields;
}

/// An index of `probe.columns` for each field, or their number where the program gave no such value.
std::vector<size_t> column_sources(const Probe& probe, const std::vector<ChosenField>& fields,
                                   std::vector<std::string>& warnings) {
  std::vector<std::string> names;
  std::ranges::transform(probe.columns, std::back_inserter(names), &ProbeColumn::name);
  std::vector<size_t> sources;
  for (const ChosenField& field : fields) {
    const auto source = std::ranges::find_if(probe.columns, [&](const ProbeColumn& column) {
      return column.chosen == field.recorded && column.name == field.name;
    });
    sources.push_back(source - probe.columns.begin());
    if (source == probe.columns.end() && !probe.records.empty())
      warnings.push_back(fmt::format("probe '{}': the program gave no value for '{}'{}",
                                     probe.definition.name, field.column, suggestion(field.name, names)));
  }
  return sources;
}

void add_to_sheet(Sheet& sheet, Probe& probe, const std::vector<size_t>& sources,
                  const Selection& selection) {
  for (resources::ProbeRecord& record : probe.records) {
    if (!selection.has_rank(record.rank) || !selection.contains(record.rank, record.interval.begin)) continue;
    std::vector<resources::ProbeValue> values(sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
      if (sources[i] < record.values.size()) values[i] = record.values[sources[i]];
    record.values = std::move(values);
    sheet.records.push_back(std::move(record));
  }
  std::ranges::copy_if(probe.tallies, std::back_inserter(sheet.tallies),
                       [&](const resources::ProbeTally& tally) { return selection.has_rank(tally.rank); });
  std::ranges::stable_sort(sheet.records, {}, [](const resources::ProbeRecord& record) {
    return std::tuple(record.rank, record.thread, record.interval.begin);
  });
}

std::vector<Definition> stored_definitions(const Trace& trace, std::vector<std::string>& warnings) {
  const std::string text = stored_probe_file(trace);
  try {
    if (!text.empty()) return parse_probe_file("the trace's probe file", text);
  } catch (const Error& problem) {
    warnings.emplace_back(problem.what());
  }
  return {};
}

}  // namespace

std::string stored_probe_file(const Trace& trace) {
  for (const auto& [name, value] : trace.properties)
    if (name == "probes") return value;
  return "";
}

std::vector<Sheet> read_sheets(const Run& run, std::vector<std::string>& warnings) {
  const std::vector<Definition> definitions = stored_definitions(run.trace, warnings);
  std::vector<Sheet> sheets;
  for (const Definition& written : definitions) {
    Sheet& sheet =
        sheets.emplace_back(Sheet{written.name, written.description(), written.ranks, written.every});
    for (const ChosenField& field : fields_to_show({}, &written))
      sheet.columns.push_back(sheet_column(field.column, field.recorded));
  }
  for (Probe& probe : resources::read_probes(run.trace)) {
    const format::ProbeSpec& spec = probe.definition;
    const auto found = std::ranges::find_if(definitions, [&](const Definition& written) {
      return spec.name == written.name || (written.takes_all_calls() && spec.name == written.io_name());
    });
    const bool is_written = found != definitions.end();
    if (!is_written)
      sheets.push_back({spec.name,
                        fmt::format("{} {}", format::probe_kind_names[static_cast<size_t>(spec.kind)],
                                    spec.target.empty() ? spec.name : spec.target),
                        spec.ranks, spec.every});
    Sheet& sheet = is_written ? sheets[found - definitions.begin()] : sheets.back();
    const std::vector<ChosenField> fields = fields_to_show(probe, is_written ? &*found : nullptr);
    sheet.columns.clear();
    for (const ChosenField& field : fields)
      sheet.columns.push_back(sheet_column(field.column, field.recorded));
    for (const auto& [which, count] : probe.unknown)
      warnings.push_back(fmt::format("probe '{}': '{}' is null in {}, since {}", sheet.name,
                                     printable(which.first),
                                     show_count(std::min(count, std::ssize(probe.records)), "record"),
                                     format::unknown_value_words[static_cast<size_t>(which.second)]));
    add_to_sheet(sheet, probe, column_sources(probe, fields, warnings), run.selection);
  }
  return sheets;
}

}  // namespace rankscope::probes
