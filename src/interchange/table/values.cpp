// The reader's numbers and times. Where a cell can be read in two ways, the other cells decide, or the user.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "base/time_units.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/reader.hpp"
#include "interchange/table/tally.hpp"

namespace rankscope::table {
namespace {

constexpr Time a_second = 1'000'000'000;
constexpr Time a_minute = 60 * a_second;
constexpr Time an_hour = 60 * a_minute;

/// The usual time, of a few digits on each side of the point, needs no long double, which is slow to read.
std::optional<Time> quick_time_in(std::string_view text, Time unit) {
  const size_t point = text.find('.');
  if (unit > a_second || point > 9 || text.size() - point > 10) return time_in(text, unit);
  const auto whole = number_in<uint32_t>(text.substr(0, point));
  const auto fraction = number_in<uint32_t>(text.substr(point + 1));
  if (!whole || !fraction) return time_in(text, unit);
  Time scale = 1;
  for (size_t digit = point + 1; digit < text.size(); ++digit) scale *= 10;
  return *whole * unit + (*fraction * unit + scale / 2) / scale;
}

std::optional<Numeral> leading_numeral(std::string_view cell) {
  const size_t length = numeral_length(cell);
  const std::string_view rest = cell.substr(length);
  return rest.empty() || rest == "%" || nanoseconds_in(rest) ? numeral_in(trimmed(cell.substr(0, length)))
                                                             : std::nullopt;
}

}  // namespace

/// 0 if nothing tells. A number that shows its mark does, first in this column and then in others. Failing
/// that, the mark that goes with the separator is taken, unless whole numbers stand beside: 1.500 beside 500.
char Reader::find_decimal_mark(size_t column, char mark) const {
  char own = 0;
  std::set<char> of_others;
  bool has_whole = false, has_padded = false;
  scan([&](const Cells& cells) {
    for (size_t other = 0; other < cells.size(); ++other) {
      const auto numeral = leading_numeral(cells[other]);
      if (!numeral) continue;
      if (numeral->mark != 0 && !numeral->is_two_way) of_others.insert(numeral->mark);
      if (other != column) continue;
      if (!numeral->is_two_way) own = numeral->mark;
      has_whole |= numeral->mark == 0 && numeral->digits != "0";
      has_padded |= numeral->is_two_way && numeral->digits.ends_with('0');
    }
    return own == 0;
  });
  if (own != 0) return own;
  const char separator = header.dialect.separator;
  const char usual = separator == ';' ? ',' : '.';
  // Whatever writes 500 without decimals writes 1.5 without zeros.
  const bool looks_grouped = has_whole && (has_padded || separator != ',');
  if (of_others.size() == 1 && (*of_others.begin() != mark || !has_whole || !has_padded))
    return *of_others.begin();
  return mark == usual && !looks_grouped ? usual : '\0';
}

std::optional<std::string> Reader::digits_of(size_t column, std::string_view text) {
  auto numeral = numeral_in(text);
  if (!numeral) return std::nullopt;
  if (numeral->mark == 0) return std::move(numeral->digits);
  char& decimal = columns_[column].decimal;
  if (decimal == 0) decimal = choices_.decimal;
  if (decimal == 0) decimal = numeral->is_two_way ? find_decimal_mark(column, numeral->mark) : numeral->mark;
  if (decimal == 0)
    refuse(column,
           "which can be read in two ways; say which mark is the decimal one with --decimal point or "
           "--decimal comma");
  if (numeral->mark != decimal && !numeral->is_two_way)
    refuse(column, fmt::format("but the column's decimal mark is a {}; write all its numbers alike",
                               decimal == '.' ? "point" : "comma"));
  if (numeral->mark != decimal) std::erase(numeral->digits, '.');
  return std::move(numeral->digits);
}

std::optional<double> Reader::number(size_t column) {
  const auto digits = digits_of(column, cell(column));
  return digits ? number_in<double>(*digits) : std::nullopt;
}

std::optional<uint64_t> Reader::whole(size_t column) {
  if (const auto plain = number_in<uint64_t>(cell(column))) return plain;
  // A spreadsheet may write 3 as 3.0.
  const std::string digits = digits_of(column, cell(column)).value_or("");
  const size_t point = std::min(digits.find('.'), digits.size());
  if (digits.find_first_not_of('0', point + 1) != std::string::npos) return std::nullopt;
  return number_in<uint64_t>(std::string_view(digits).substr(0, point));
}

void Reader::note(size_t index, Form form) {
  Column& column = columns_[index];
  if ((column.forms & form) != 0) return;
  column.forms |= form;
  const int of_times = with_unit | clock | (column.worth > 0 ? bare : 0);
  if (column.forms != form && (column.forms & ~of_times) != 0)
    refuse(index,
           (column.forms & (date | per_cent)) != 0
               ? "unlike the cells above it; write them all alike"
               : "so only some of the column's cells have a unit; name that of the others with --unit");
}

Time Reader::unit_of_bare(size_t index) {
  const Column& column = columns_[index];
  if (column.worth > 0) return column.worth;
  if (!column.unit.empty())
    throw Error("{}:{}: unknown unit of time '{}'; give --unit with one of ns, us, ms, s, min, h and days",
                path.string(), header.line, excerpt(column.unit));
  if (!column.defaults_to_seconds)
    throw Error(
        "{0}:{1}: '{2}' has no unit; give it with --unit s, ms, us or ns, or in the title: '{2} (ms)'",
        path.string(), header.line, excerpt(header.titles[index].text));
  return a_second;
}

std::optional<Time> Reader::clock_of(size_t column, std::string_view text) {
  const auto as_minutes = clock_in(text, a_minute);
  const auto as_hours = clock_in(text, an_hour);
  const std::string unit = letters_of(columns_[column].unit);
  // A fraction is of a second, as in the output of time(1).
  if (as_minutes == as_hours || text.find_first_of(".,") != std::string_view::npos || unit == "mmss")
    return as_minutes;
  if (columns_[column].worth == an_hour || unit == "hhmm" || unit == "hmm") return as_hours;
  if (columns_[column].worth != a_minute && columns_[column].worth != a_second)
    refuse(column,
           "which can be read in two ways; give --unit min for minutes and seconds, or --unit h for "
           "hours and minutes");
  return as_minutes;
}

/// Numbers with their units, and then any clock time: "1m30.5s", "1 day, 2:00:00".
std::optional<Time> Reader::spelt_duration(size_t column) {
  constexpr Time longest = 1'000'000'000'000'000'000;
  std::string_view rest = cell(column);
  std::optional<Time> total;
  while (!rest.empty() && total.value_or(0) < longest) {
    const size_t length = numeral_length(rest);
    if (rest.substr(length).starts_with(':')) {
      const auto time = clock_of(column, rest);
      if (time) note(column, total ? with_unit : clock);
      return time ? std::optional(total.value_or(0) + *time) : std::nullopt;
    }
    const size_t end = std::min(rest.find_first_of("0123456789, ", length), rest.size());
    const auto worth = static_cast<Time>(nanoseconds_in(rest.substr(length, end - length)).value_or(0));
    const auto digits = worth > 0 ? digits_of(column, trimmed(rest.substr(0, length))) : std::nullopt;
    const auto time = digits ? time_in(*digits, worth) : std::nullopt;
    if (!time || (total && std::min(*total, *time) < 0)) return std::nullopt;
    total = total.value_or(0) + *time;
    rest.remove_prefix(std::min(rest.find_first_not_of(", ", end), rest.size()));
  }
  if (!total || !rest.empty() || *total > 3 * longest) return std::nullopt;
  note(column, with_unit);
  return total;
}

std::optional<Time> Reader::duration(size_t column) {
  const auto digits = digits_of(column, cell(column));
  if (!digits) return spelt_duration(column);
  if (*digits == "0" && columns_[column].unit.empty() && (columns_[column].forms & date) == 0)
    return 0;  // in any unit
  const auto time = quick_time_in(*digits, unit_of_bare(column));
  if (time) note(column, bare);
  return time;
}

std::optional<double> Reader::seconds(size_t column) {
  if (const auto value = number(column)) {
    if (*value == 0) return 0;
    note(column, bare);
    return *value * rankscope::seconds(unit_of_bare(column));
  }
  const auto time = spelt_duration(column);
  return time ? std::optional(rankscope::seconds(*time)) : std::nullopt;
}

/// One date that is valid in only one order decides. If all are of one day, the order changes nothing.
bool Reader::find_date_order(size_t column) const {
  if (choices_.is_day_first) return *choices_.is_day_first;
  std::optional<bool> order;
  std::set<Time> shifts;
  scan([&](const Cells& cells) {
    for (const std::string& text : cells) {
      const auto day_first = date_in(text, true), month_first = date_in(text, false);
      if (day_first && month_first) shifts.insert(*day_first - *month_first);
      if (day_first.has_value() != month_first.has_value()) order = day_first.has_value();
    }
    return !order;
  });
  if (!order && shifts.size() > 1)
    refuse(column, "which can be read in two ways; give --dates dmy or --dates mdy");
  return order.value_or(true);
}

std::optional<Time> Reader::moment(size_t index) {
  const std::string& text = cell(index);
  Column& column = columns_[index];
  // A spreadsheet counts a date's days from 1900, which is too far back for nanoseconds.
  constexpr double days_to_1970 = 25569;
  if (const double days = column.worth == 24 * an_hour ? number(index).value_or(0) : 0;
      days > days_to_1970 && days < 2 * days_to_1970) {
    note(index, bare);
    return std::llround((days - days_to_1970) * 86'400'000) * (a_second / 1000);
  }
  if ((column.forms & date) == 0) {
    const bool has_half = text.find(':') != std::string::npos && (text.ends_with('M') || text.ends_with('m'));
    const auto time = has_half ? time_of_day_in(text) : duration(index);
    if (time && has_half) note(index, clock);
    if (time && (column.forms & clock) != 0) {
      if (column.last_clock < 24 * an_hour && column.last_clock - *time > 12 * an_hour)
        refuse(index, "which may be on the next day; write the dates too, or sort the rows by time");
      column.last_clock = *time;
    }
    if (time) return time;
  }
  const bool is_iso = text.size() > 4 && text[4] == '-' && text[2] != '-' && text[1] != '-';
  if (!is_iso && !column.is_day_first && date_in(text, true) != date_in(text, false))
    column.is_day_first = find_date_order(index);
  const auto time = date_in(text, column.is_day_first.value_or(true));
  if (time) note(index, date);
  return time;
}

std::optional<Amount> Reader::amount(size_t column) {
  const std::string& text = cell(column);
  const bool is_per_cent = text.ends_with('%');
  const auto digits =
      digits_of(column, trimmed(std::string_view(text).substr(0, text.size() - (is_per_cent ? 1 : 0))));
  if (!digits || (!is_per_cent && columns_[column].worth > 0)) {
    const auto time = seconds(column);
    return time ? std::optional<Amount>({*time, Amount::Kind::seconds}) : std::nullopt;
  }
  const auto value = number_in<double>(*digits);
  if (!value) return std::nullopt;
  if (*value != 0) note(column, is_per_cent ? per_cent : bare);
  return is_per_cent ? Amount{*value / 100, Amount::Kind::share} : Amount{*value};
}

}  // namespace rankscope::table
