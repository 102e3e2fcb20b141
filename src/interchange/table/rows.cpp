#include "interchange/table/rows.hpp"

#include <algorithm>
#include <array>
#include <boost/spirit/home/x3.hpp>

#include "base/text.hpp"
#include "base/time_units.hpp"

namespace rankscope::table {
namespace {

namespace x3 = boost::spirit::x3;

using Span = std::pair<size_t, size_t>;

/// Spreadsheets leave no-break spaces, which look the same as others.
void tidy(std::string& cell) {
  for (size_t at = 0; (at = cell.find("\u00a0", at)) != std::string::npos;) cell.replace(at, 2, " ");
  if (const std::string_view rest = trimmed(cell); rest.size() < cell.size()) cell = std::string(rest);
}

bool split_at(std::string_view text, char separator, Cells& cells) {
  cells.clear();
  const auto begin_cell = [&](auto&) { cells.emplace_back(); };
  const auto add_quote = [&](auto&) { cells.back() += '"'; };
  const auto add = [&](auto& context) {
    cells.back().append(x3::_attr(context).begin(), x3::_attr(context).end());
  };
  const auto quoted = '"' >> *(x3::lit("\"\"")[add_quote] | x3::raw[+~x3::char_('"')][add]) >> '"';
  const auto cell = x3::eps[begin_cell] >> *x3::lit(' ') >> (quoted | !x3::lit('"')) >>
                    x3::raw[*~x3::char_(separator)][add];
  const char* at = std::to_address(text.begin());
  const char* end = std::to_address(text.end());
  const bool is_whole = x3::parse(at, end, cell % x3::lit(separator) >> x3::eoi);
  std::ranges::for_each(cells, tidy);
  return is_whole;
}

/// The stretches between blanks. Quotes and brackets hold theirs together.
std::vector<Span> spans_in(std::string_view text, bool is_aligned) {
  std::vector<Span> spans;
  const char* const begin = std::to_address(text.begin());
  const auto add = [&](auto& context) {
    const Span span(x3::_attr(context).begin() - begin, x3::_attr(context).end() - begin);
    const bool is_near =
        !spans.empty() && text.substr(spans.back().second, span.first - spans.back().second) == " ";
    if (is_near && (is_aligned || text[span.first] == '(' || text[span.first] == '['))
      spans.back().second = span.second;
    else
      spans.push_back(span);
  };
  const auto blank = x3::lit(' ') | '\t';
  const auto word = ('"' >> *~x3::char_('"') >> '"') | ('(' >> x3::repeat(0, 40)[~x3::char_(')')] >> ')') |
                    +(x3::char_ - blank);
  const char* at = begin;
  x3::parse(at, std::to_address(text.end()), *(*blank >> x3::raw[word][add]));
  return spans;
}

std::string cell_at(std::string_view text, Span span) {
  std::string cell(text.substr(span.first, span.second - span.first));
  if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') cell = cell.substr(1, cell.size() - 2);
  tidy(cell);
  return cell;
}

Cells cells_at(std::string_view text, const std::vector<Span>& spans) {
  Cells cells;
  cells.reserve(spans.size());
  for (const Span& span : spans) cells.push_back(cell_at(text, span));
  return cells;
}

/// For a row with empty cells. False unless each of the others stands under one title of its own.
bool place_under(const std::vector<Span>& titles, std::string_view text, const std::vector<Span>& spans,
                 Cells& cells) {
  cells.assign(titles.size(), {});
  for (const Span& span : spans) {
    const auto is_above = [&](Span title) { return title.first < span.second && span.first < title.second; };
    if (std::ranges::count_if(titles, is_above) != 1) return false;
    std::string& cell = cells[std::ranges::find_if(titles, is_above) - titles.begin()];
    if (!cell.empty()) return false;
    cell = cell_at(text, span);
  }
  return true;
}

void split_at_spaces(std::string_view text, const Dialect& dialect, Cells& cells) {
  const std::vector<Span> fields = spans_in(text, true);
  if (fields.size() == dialect.spans.size())
    cells = cells_at(text, fields);
  else if (!dialect.is_aligned || !place_under(dialect.spans, text, fields, cells))
    cells = cells_at(text, spans_in(text, false));
}

}  // namespace

const std::vector<Dialect>& all_dialects() {
  static const std::vector<Dialect> dialects = {{','}, {';'}, {'\t'}, {'|'}, {' ', true}, {' '}};
  return dialects;
}

Cells split_titles(std::string_view line, Dialect& dialect) {
  Cells titles;
  if (dialect.separator != ' ') return split_at(line, dialect.separator, titles) ? titles : Cells();
  dialect.spans = spans_in(line, dialect.is_aligned);
  return cells_at(line, dialect.spans);
}

bool split_row(std::string_view text, const Dialect& dialect, Cells& cells) {
  if (dialect.separator != ' ') return split_at(text, dialect.separator, cells);
  split_at_spaces(text, dialect, cells);
  return true;
}

bool holds_data(const Cells& cells) {
  const auto is_filled = [](const std::string& cell) {
    return cell.find_first_not_of("-=+:` ") != std::string::npos;
  };
  if (std::ranges::none_of(cells, is_filled)) return false;
  constexpr std::array spreadsheet_errors = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"};
  return !cells[0].starts_with('#') || std::ranges::count(spreadsheet_errors, cells[0]) > 0;
}

std::string unit_in(std::string_view cell) {
  if (cell.size() > 2 && (cell.ends_with(')') || cell.ends_with(']'))) cell = cell.substr(1, cell.size() - 2);
  return nanoseconds_in(cell) ? std::string(cell) : "";
}

bool holds_units(const Cells& cells) {
  const auto has_digit = [](const std::string& cell) {
    return cell.find_first_of("0123456789") != cell.npos;
  };
  return std::ranges::none_of(cells, has_digit) && !std::ranges::all_of(cells, &std::string::empty, unit_in);
}

Rows::Rows(const Path& path, Dialect dialect, uint64_t header_line, Cells titles)
    : input_(path), dialect_(std::move(dialect)), titles_(std::move(titles)) {
  while (input_.line_number() < header_line && input_.next_line()) {
  }
}

bool Rows::next_of_any_kind() {
  auto line = input_.next_line();
  if ((!line || !input_.line_ended()) && !input_.damage().empty())
    damage_ = input_.place() + ": " + input_.damage();
  if (!line || !damage_.empty()) return false;
  if (split_row(*line, dialect_, cells)) return true;
  constexpr int most_lines = 100;
  const std::string start = input_.place();
  std::string row(*line);
  for (int lines = 1; lines < most_lines && row.size() < TextInput::longest_line; ++lines) {
    if (line = input_.next_line(); !line) break;
    if (split_row(row.append("\n").append(*line), dialect_, cells)) return true;
  }
  damage_ = start + ": a quoted cell does not end";
  return false;
}

bool Rows::next() {
  while (next_of_any_kind()) {
    while (cells.size() > titles_.size() && cells.back().empty()) cells.pop_back();
    if (holds_data(cells) && cells != titles_) return true;
  }
  return false;
}

}  // namespace rankscope::table
