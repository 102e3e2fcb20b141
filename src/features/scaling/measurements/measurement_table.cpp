// A table of measurements: with a column for each quantity, a row for each, or a column for each setting.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/reader.hpp"

namespace rankscope::measurements {
namespace {

using scaling::Measurements;
using table::Header;
using table::Title;

bool is_parameter_title(std::string_view title) {
  return scaling::names_processor_count(title) || table::is_among(title, "n size problemsize");
}

bool is_remark_title(const Title& title) {
  return table::is_among(title.text,
                         " rep repeat repetition run trial id index row no nr unnamed0 seed date host "
                         "hostname job jobid note notes comment comments remark remarks exitcode");
}

bool is_time_title(const Title& title) {
  const std::string name = table::letters_of(title.label);
  return nanoseconds_in(title.unit) ||
         (title.text.size() > 1 && nanoseconds_in(title.text).value_or(INFINITY) <= 1e9) ||
         name.ends_with("time") || table::is_among(name, "t elapsed duration wall wallclock");
}

/// The parameter and its value in a title such as "p=8", "8 nodes" or "8".
std::optional<std::pair<std::string, double>> setting_in(const Title& title) {
  const std::string_view text = title.label;
  const size_t equals = text.find('='), space = text.find(' ');
  std::string_view name = "p", value = text;
  if (equals != std::string_view::npos)
    std::tie(name, value) = std::pair(text.substr(0, equals), text.substr(equals + 1));
  else if (space != std::string_view::npos && is_parameter_title(text.substr(space)))
    std::tie(name, value) = std::pair(text.substr(space), text.substr(0, space));
  const auto number = number_in<double>(trimmed(value));
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return std::pair(valid_utf8(trimmed(name)), *number);
}

bool is_by_setting(const Header& header) {
  return std::ranges::count_if(header.titles,
                               [](const Title& title) { return setting_in(title).has_value(); }) > 1;
}

bool looks_numeric(const std::string& cell) {
  return cell.find_first_of("0123456789") < 4 && std::isalpha(static_cast<unsigned char>(cell[0])) == 0 &&
         !table::date_in(cell, true) && !table::date_in(cell, false);
}

/// Those that the user chose, or that have a parameter's title. Failing those, the first of numbers, if a
/// time follows it.
std::vector<size_t> parameter_columns(const Header& header, const table::Cells& row) {
  if (!header.all("parameter").empty()) return header.all("parameter");
  std::vector<size_t> named, free;
  for (size_t column = 0; column < header.titles.size(); ++column) {
    if (header.has_role(column) || is_remark_title(header.titles[column]) ||
        setting_in(header.titles[column]))
      continue;
    if (is_parameter_title(header.titles[column].label)) named.push_back(column);
    if (column >= row.size() || looks_numeric(row[column])) free.push_back(column);
  }
  const auto is_measured = [&](size_t column) {
    return is_time_title(header.titles[column]) ||
           table::is_among(header.titles[column].label, "value total");
  };
  if (!named.empty() || free.empty() || is_measured(free[0]) || is_by_setting(header)) return named;
  return std::ranges::any_of(free, is_measured) || !header.all("quantity").empty() ? std::vector{free[0]}
                                                                                   : named;
}

bool holds_measurements(const Header& header, const table::Cells& row) {
  if (!row.empty() && std::ranges::none_of(row, looks_numeric)) return false;
  const std::vector<size_t> parameters = parameter_columns(header, row);
  if (is_by_setting(header)) return !header.all("label").empty() || !parameters.empty();
  // Such titles tell of another kind of table that lacks a column.
  const auto is_foreign = [](const Title& title) {
    return table::is_among(title.label, "entity eventtype event timestamp element rank process thread");
  };
  const auto is_of_parameter = [&](size_t column) { return is_parameter_title(header.titles[column].label); };
  const bool is_sure = !header.all("parameter").empty() || std::ranges::any_of(parameters, is_of_parameter);
  return !parameters.empty() &&
         (!header.all("parameter").empty() || std::ranges::none_of(header.titles, is_foreign)) &&
         (is_sure || !header.column_titled("state"));
}

const table::Layout& measurement_layout() {
  static const table::Layout layout{
      "measurements",
      {{.name = "parameter", .takes_several = true},
       {.name = "label",
        .titles = "region quantity callpath kernel function phase name metric site",
        .takes_several = true},
       {.name = "quantity", .takes_several = true}},
      holds_measurements};
  return layout;
}

class MeasurementTable {
 public:
  explicit MeasurementTable(table::Reader& reader) : reader_(reader) {}

  Measurements read() {
    settle_roles();
    for (const size_t column : parameters_) add_heading(column, true);
    if (by_setting_)
      add_setting_headings();
    else
      for (const size_t column : quantities_) add_heading(column, false);
    while (reader_.next()) add_row();
    if (!reader_.damage().empty()) throw Error("{}", reader_.damage());
    table_.columns = reader_.description();
    return std::move(table_);
  }

 private:
  const Title& title(size_t column) const { return reader_.header.titles[column]; }

  /// The majority decides, so that one mistyped number is refused and does not make its column a remark.
  void settle_roles() {
    std::vector<table::Cells> rows;
    reader_.scan([&](const table::Cells& cells) {
      rows.push_back(cells);
      return true;
    });
    if (rows.empty())
      throw Error("{}:{}: no measurements follow the header", reader_.path.string(), reader_.header.line);
    parameters_ = parameter_columns(reader_.header, rows[0]);
    for (const size_t column : reader_.other_columns()) {
      if (is_remark_title(title(column))) continue;
      int64_t lead = 0, filled = 0;
      for (const table::Cells& row : rows)
        if (!table::is_missing(row[column])) {
          lead += looks_numeric(row[column]) ? 1 : -1;
          ++filled;
        }
      if (lead < 0 && !reader_.is_chosen("label") && tells_quantities(rows, column))
        labels_.push_back(column);
      const bool is_measured = by_setting_ ? setting_in(title(column)).has_value() : lead >= 0 && filled > 0;
      if (is_measured && !reader_.is_chosen("quantity")) quantities_.push_back(column);
    }
    std::ranges::sort(labels_);
  }

  /// Does it part the rows into series of several settings, which would otherwise be taken for repeats? If
  /// not, it holds remarks.
  bool tells_quantities(const std::vector<table::Cells>& rows, size_t column) const {
    std::map<std::string, std::set<std::string>> texts_by_setting;
    std::map<std::string, int> uses;
    for (const table::Cells& row : rows) {
      std::string setting = label_of(row);
      for (const size_t parameter : parameters_) setting += '\n' + row[parameter];
      texts_by_setting[setting].insert(row[column]);
      ++uses[row[column]];
    }
    const auto parts_rows = [](const auto& entry) { return entry.second.size() > 1; };
    return !uses.contains("") && (by_setting_ || uses.size() < rows.size()) &&
           std::ranges::any_of(texts_by_setting, parts_rows);
  }

  void add_heading(size_t column, bool is_parameter) {
    if (title(column).text.size() > 1 && nanoseconds_in(title(column).text).value_or(INFINITY) <= 1e9)
      reader_.set_unit(column, title(column).text);
    const bool is_time =
        reader_.has_unit(column, !is_parameter && (is_time_title(title(column)) || quantities_.size() == 1));
    const std::string name =
        valid_utf8(is_time || title(column).unit == "%" ? title(column).label : title(column).text);
    if (std::ranges::count(table_.headings, name, &Measurements::Heading::title) > 0)
      throw Error("{}: two columns are called '{:.40}'", reader_.path.string(), name);
    table_.headings.push_back({name, is_parameter});
  }

  void add_setting_headings() {
    for (const size_t column : quantities_) {
      const auto setting = setting_in(title(column));
      if (!setting || (!settings_.empty() && setting->first != table_.headings.back().title))
        throw Error(
            "{}: '{:.40}' does not set the same parameter as the other titles; give that a column of its own",
            reader_.path.string(), title(column).text);
      if (settings_.empty()) table_.headings.push_back({setting->first, true});
      settings_.push_back(setting->second);
      reader_.has_unit(column, true);
    }
    table_.headings.push_back({"value"});
  }

  double number_at(size_t column, Measurements::Heading& heading) {
    if (table::is_missing(reader_.cell(column)) && !heading.is_parameter) return NAN;
    const auto amount = reader_.amount(column);
    if (!amount || !std::isfinite(amount->value)) reader_.refuse(column, "which is not a number");
    if (amount->kind != table::Amount::Kind::plain)
      heading.unit = amount->kind == table::Amount::Kind::share ? Unit::share : Unit::seconds;
    if (by_setting_ && !heading.is_parameter && amount->value != 0) {
      if (!kind_) kind_ = amount->kind;
      if (kind_ != amount->kind)
        reader_.refuse(column, "unlike the other cells; give all a unit, as with --unit s");
    }
    return amount->value;
  }

  std::string label_of(const table::Cells& row) const {
    std::string label;
    for (const size_t column : labels_)
      if (!row[column].empty()) label += (label.empty() ? "" : ": ") + valid_utf8(row[column]);
    return label;
  }

  void add_row() {
    reader_.fit_row();
    Measurements::Entry entry{label_of(reader_.cells())};
    const auto add = [&](size_t column) {
      entry.numbers.push_back(number_at(column, table_.headings[entry.numbers.size()]));
    };
    std::ranges::for_each(parameters_, add);
    if (!by_setting_) {
      std::ranges::for_each(quantities_, add);
      return table_.entries.push_back(std::move(entry));
    }
    for (size_t index = 0; index < settings_.size(); ++index) {
      const double value = number_at(quantities_[index], table_.headings.back());
      std::vector<double>& numbers = table_.entries.emplace_back(entry).numbers;
      numbers.insert(numbers.end(), {settings_[index], value});
    }
  }

  table::Reader& reader_;
  bool by_setting_ = is_by_setting(reader_.header);
  std::vector<size_t>& parameters_ = reader_.header.columns["parameter"];
  std::vector<size_t>& labels_ = reader_.header.columns["label"];
  std::vector<size_t>& quantities_ = reader_.header.columns["quantity"];
  std::vector<double> settings_;  ///< of `quantities_`, if by setting
  std::optional<table::Amount::Kind> kind_;
  Measurements table_;
};

}  // namespace
}  // namespace rankscope::measurements

namespace rankscope {

scaling::Measurements scaling::read_measurement_table(table::Reader& reader) {
  return measurements::MeasurementTable(reader).read();
}

InputFormat measurement_table_input() {
  return {
      .name = "CSV of measurements",
      .layout = &measurements::measurement_layout(),
      .read_table = [](table::Reader& reader) {
        scaling::read_measurement_table(reader);  // A faulty file may not be meant as measurements at all.
        return scaling::refuse_as_run(reader.path);
      }};
}

}  // namespace rankscope
