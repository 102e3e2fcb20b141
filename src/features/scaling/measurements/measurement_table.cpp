// A CSV of measurements: with a column for each quantity, a row for each, or a column for each setting.
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "features/scaling/measurements/titles.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/table.hpp"

namespace rankscope::measurements {
namespace {

using scaling::Measurements;

/// Titles and comments may come before the header.
constexpr size_t most_lines_above = 30;

bool is_missing(const std::string& cell) {
  const std::string word = lower_case(cell);
  return word.empty() || word == "-" || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" ||
         word == "null";
}

bool looks_numeric(const std::string& cell) {
  return cell.find_first_of("0123456789") < 2 && std::isalpha(static_cast<unsigned char>(cell[0])) == 0;
}

std::optional<Titles> titles_unless_comment(std::string_view line) {
  return line.starts_with("# ") ? std::nullopt : titles_in(line);
}

class MeasurementTable {
 public:
  explicit MeasurementTable(const Path& path) : path_(path), input_(path) {}

  Measurements read() {
    read_rows();
    settle_roles();
    if (std::ranges::count(titles_.columns, Role::at, &Title::role) > 0)
      add_by_setting();
    else
      add_by_quantity();
    return std::move(table_);
  }

 private:
  struct Line {
    uint64_t number = 0;
    std::vector<std::string> cells;
  };

  void read_rows() {
    while (titles_.columns.empty()) {
      const auto line = input_.next_line();
      if (!line) throw Error("{}: no header names a parameter and a quantity", path_.string());
      titles_ = titles_unless_comment(*line).value_or(Titles());
    }
    std::vector<std::string> cells;
    while (const auto line = input_.next_line()) {
      if (line->starts_with('#')) continue;
      if (!csv::split_row(*line, titles_.separator, cells) &&
          !csv::continue_row(input_, *line, titles_.separator, cells))
        throw Error("{}: a quoted cell does not end", input_.place());
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (cells.empty() || cells == titles_.cells) continue;
      if (cells.size() > titles_.cells.size())
        throw Error("{}: {} cells, but the header has {}", input_.place(), cells.size(),
                    titles_.cells.size());
      cells.resize(titles_.cells.size());
      lines_.push_back({input_.line_number(), cells});
    }
    if (!input_.damage().empty()) throw Error("{}: {}", input_.place(), input_.damage());
    if (lines_.empty()) throw Error("{}: no measurements follow the header", input_.place());
  }

  /// The majority decides, so that one mistyped number is refused and does not make its column a label.
  void settle_roles() {
    for (size_t column = 0; column < titles_.columns.size(); ++column) {
      Role& role = titles_.columns[column].role;
      int64_t lead = 0;
      for (const Line& line : lines_)
        if (!is_missing(line.cells[column])) lead += looks_numeric(line.cells[column]) ? 1 : -1;
      if (role == Role::unknown && lead < 0) role = tells_quantities(column) ? Role::label : Role::ignored;
    }
    marks_.assign(titles_.columns.size(), csv::DecimalMarks(titles_.separator));
    // A number such as 1,250 can be read only once another in its column has shown the decimal mark.
    for (const Line& line : lines_)
      for (size_t column = 0; column < marks_.size(); ++column)
        if (!may_be_grouped(line.cells[column])) marks_[column].plain(line.cells[column]);
  }

  /// A text that is the same in every row, or another in each, is a remark.
  bool tells_quantities(size_t column) const {
    std::set<std::string_view> texts;
    for (const Line& line : lines_) texts.insert(line.cells[column]);
    return texts.size() > 1 && texts.size() < lines_.size();
  }

  static bool may_be_grouped(const std::string& cell) {
    return cell.size() > 4 && cell.size() < 8 && cell[0] != '0' &&
           cell.find_first_of(".,") == cell.size() - 4;
  }

  double number_at(const Line& line, size_t column) {
    const Title& title = titles_.columns[column];
    const std::string& cell = line.cells[column];
    if (is_missing(cell) && title.role != Role::parameter) return NAN;
    const bool is_unsure = title.role == Role::parameter && may_be_grouped(cell) && cell.ends_with("000");
    const auto plain = is_unsure ? std::nullopt : marks_[column].plain(cell);
    const double number = number_in<double>(plain.value_or("")).value_or(NAN);
    if (!std::isfinite(number))
      throw Error("{}:{}: {:.40} is '{:.40}', which {}", path_.string(), line.number, titles_.cells[column],
                  cell, plain ? "is not a number" : "can be read in two ways; write it as 1250 or 1.25");
    return title.unit ? number * seconds(*title.unit) : number;
  }

  std::string label_of(const Line& line) const {
    std::string label;
    for (size_t column = 0; column < line.cells.size(); ++column)
      if (titles_.columns[column].role == Role::label && !line.cells[column].empty())
        label += (label.empty() ? "" : ": ") + valid_utf8(line.cells[column]);
    return label;
  }

  std::vector<size_t> add_headings(Role role) {
    std::vector<size_t> columns;
    for (size_t column = 0; column < titles_.columns.size(); ++column) {
      const Title& title = titles_.columns[column];
      if (title.role != role) continue;
      if (std::ranges::count(table_.headings, title.name, &Measurements::Heading::title) > 0)
        throw Error("{}: two columns are called '{:.40}'", path_.string(), title.name);
      columns.push_back(column);
      table_.headings.push_back({title.name, role == Role::parameter, title.unit.has_value()});
    }
    return columns;
  }

  Measurements::Entry entry_of(const Line& line, std::span<const size_t> columns) {
    Measurements::Entry entry{label_of(line)};
    entry.numbers.reserve(columns.size());
    for (const size_t column : columns) entry.numbers.push_back(number_at(line, column));
    return entry;
  }

  void add_by_quantity() {
    std::vector<size_t> columns = add_headings(Role::parameter);
    std::ranges::copy(add_headings(Role::unknown), std::back_inserter(columns));
    for (const Line& line : lines_) table_.entries.push_back(entry_of(line, columns));
  }

  void add_by_setting() {
    const std::vector<size_t> parameters = add_headings(Role::parameter);
    const std::string name = std::ranges::find(titles_.columns, Role::at, &Title::role)->name;
    table_.headings.push_back({name, true});
    table_.headings.push_back({"value"});
    for (size_t column = 0; column < titles_.columns.size(); ++column) {
      const Title& title = titles_.columns[column];
      if (title.role != Role::at) continue;
      if (title.name != name)
        throw Error("{}: the header sets both {:.40} and {:.40}; give one of them a column of its own",
                    path_.string(), name, title.name);
      for (const Line& line : lines_) {
        std::vector<double>& numbers = table_.entries.emplace_back(entry_of(line, parameters)).numbers;
        numbers.insert(numbers.end(), {title.setting, number_at(line, column)});
      }
    }
  }

  Path path_;
  TextInput input_;
  Titles titles_;
  std::vector<Line> lines_;
  std::vector<csv::DecimalMarks> marks_;
  Measurements table_;
};

std::vector<Path> recognise_measurements(const Path& path) {
  std::string head = head_of(path);
  std::ranges::replace(head, '\r', '\n');
  size_t lines = 0;
  for (const std::string_view line : split(head, '\n')) {
    if (titles_unless_comment(line)) return {path};
    if (csv::header_in(line) || (!line.empty() && ++lines > most_lines_above)) break;
  }
  return {};
}

}  // namespace
}  // namespace rankscope::measurements

namespace rankscope {

scaling::Measurements scaling::read_measurement_table(const Path& path) {
  return measurements::MeasurementTable(path).read();
}

InputFormat measurement_table_input() {
  return {"CSV of measurements", measurements::recognise_measurements, scaling::refuse_as_run};
}

}  // namespace rankscope
