#include "interchange/table/cells.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include "base/text.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::table {
namespace {

constexpr Time one_second = 1'000'000'000;
constexpr Time one_minute = 60 * one_second;
constexpr Time one_hour = 60 * one_minute;

/// What stands for a space between groups, or for a minus sign.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> typeset_marks = {
    {{"\u202f", " "}, {"\u2009", " "}, {"\u2019", " "}, {"'", " "}, {"\u2212", "-"}}};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

/// Groups of two come before the last one in India.
bool is_grouped_by(std::string_view whole, char mark) {
  const auto groups = split(whole, mark);
  for (size_t index = 0; index < groups.size(); ++index) {
    const size_t least = index == 0 ? 1 : index + 1 == groups.size() ? 3 : 2;
    if (groups[index].size() < least || groups[index].size() > 3 || !is_digits(groups[index])) return false;
  }
  return whole[0] != '0';
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

std::optional<Numeral> unsigned_numeral_in(std::string_view text) {
  const size_t last = text.find_last_of(".,");
  const bool has_mark = last != std::string_view::npos;
  const bool has_fraction = has_mark && text.find(text[last]) == last;
  const std::string_view whole = text.substr(0, has_fraction ? last : text.size());
  const std::string_view fraction = has_fraction ? text.substr(last + 1) : "";
  if ((whole.empty() && fraction.empty()) || !is_digits(fraction)) return std::nullopt;
  Numeral numeral{std::string(whole)};
  if (has_mark) numeral.mark = has_fraction ? text[last] : other_mark(text[last]);
  if (const size_t first = whole.find_first_of("., "); first != std::string_view::npos) {
    if (!is_grouped_by(whole, whole[first])) return std::nullopt;
    std::erase(numeral.digits, whole[first]);
  } else if (!is_digits(whole)) {
    return std::nullopt;
  } else {
    numeral.is_two_way = fraction.size() == 3 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  }
  if (!fraction.empty()) numeral.digits.append(".").append(fraction);
  return numeral;
}

std::optional<Time> seconds_of_clock(std::string_view text) {
  if (text.size() < 2 || !is_digits(text.substr(0, 2))) return std::nullopt;
  std::string digits(text);
  std::ranges::replace(digits, ',', '.');
  const auto time = time_in(digits, one_second);
  return time && *time < 61 * one_second ? time : std::nullopt;
}

/// After a date, and in an offset, ISO 8601 also allows "10", "1000" and "100005".
std::optional<Time> iso_time_of_day_in(std::string_view text) {
  if (text.find_first_of(": ") != std::string_view::npos || text.size() < 2) return time_of_day_in(text);
  std::string parted(text);
  if (parted.size() > 4) parted.insert(4, ":");
  return time_of_day_in(parted.insert(2, parted.size() == 2 ? ":00" : ":"));
}

/// What follows a date.
std::optional<Time> time_after_midnight(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != 'T' && text[0] != ' ' && text[0] != ',') return std::nullopt;
  text = trimmed(text.substr(1));
  const std::string_view zone = text.substr(std::min(text.find_first_of("ZUG+-"), text.size()));
  const auto clock = iso_time_of_day_in(trimmed(text.substr(0, text.size() - zone.size())));
  if (!clock || zone.empty() || zone == "Z" || zone == "UTC" || zone == "GMT") return clock;
  const auto offset = zone[0] == '+' || zone[0] == '-' ? iso_time_of_day_in(zone.substr(1)) : std::nullopt;
  if (!offset) return std::nullopt;
  return *clock + (zone[0] == '+' ? -*offset : *offset);
}

}  // namespace

std::optional<Numeral> numeral_in(std::string_view text) {
  std::string plain;
  if (text.find_first_of("'\xe2") != std::string_view::npos) {
    plain = text;
    for (const auto& [typeset, usual] : typeset_marks)
      for (size_t at = 0; (at = plain.find(typeset, at)) != std::string::npos;)
        plain.replace(at, typeset.size(), usual);
    text = plain;
  }
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view exponent = text.substr(std::min(text.find_first_of("eE"), text.size()));
  auto numeral = unsigned_numeral_in(text.substr(0, text.size() - exponent.size()));
  if (!numeral) return std::nullopt;
  if (is_negative) numeral->digits.insert(0, "-");
  if (exponent.empty()) return numeral;
  numeral->digits += exponent;
  numeral->is_two_way = false;
  return number_in<double>(numeral->digits) ? numeral : std::nullopt;
}

size_t numeral_length(std::string_view text) {
  size_t length = 0;
  while (length < text.size()) {
    const std::string_view rest = text.substr(length);
    const bool is_exponent = (rest[0] == 'e' || rest[0] == 'E') && rest.find_first_of("0123456789+-") == 1;
    if (std::ranges::any_of(typeset_marks, [&](auto mark) { return rest.starts_with(mark.first); }))
      length += rest[0] == '\'' ? 1 : 3;
    else if (is_exponent || std::string_view("0123456789.,+- ").find(rest[0]) != std::string_view::npos)
      ++length;
    else
      break;
  }
  return length;
}

std::optional<Time> clock_in(std::string_view text, Time first_unit) {
  Time days = 0;
  if (const size_t dash = text.find('-'); dash != std::string_view::npos) {
    const auto count = number_in<uint16_t>(text.substr(0, dash));
    if (!count || *count > 9999) return std::nullopt;
    days = 24 * one_hour * *count;
    text.remove_prefix(dash + 1);
    first_unit = one_hour;
  }
  const auto parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  const auto first = number_in<uint16_t>(parts[0]);
  const auto last = seconds_of_clock(parts.back());
  if (!first || !last) return std::nullopt;
  if (parts.size() == 2) return days + *first * first_unit + *last * (first_unit / one_minute);
  const auto minutes = number_in<uint8_t>(parts[1]);
  if (!minutes || *minutes > 59) return std::nullopt;
  return days + *first * one_hour + *minutes * one_minute + *last;
}

std::optional<Time> time_of_day_in(std::string_view text) {
  const std::string half = lower_case(text.substr(text.size() - std::min<size_t>(text.size(), 2)));
  if (half != "am" && half != "pm") {
    const auto time = clock_in(text, one_hour);
    return time && *time <= 24 * one_hour ? time : std::nullopt;
  }
  text.remove_suffix(2);
  if (text.ends_with("\u202f")) text.remove_suffix(3);
  const auto time = clock_in(trimmed(text), one_hour);
  if (!time || *time >= 13 * one_hour) return std::nullopt;
  return *time % (12 * one_hour) + (half == "pm" ? 12 * one_hour : 0);
}

std::optional<Time> date_in(const std::string& text, bool is_day_first) {
  for (const char* format :
       {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", is_day_first ? "%d/%m/%Y" : "%m/%d/%Y",
        is_day_first ? "%d-%m-%Y" : "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
        "%a, %d %b %Y", "%a, %b %d, %Y", "%d.%m.%y", is_day_first ? "%d/%m/%y" : "%m/%d/%y", "%d-%b-%y"}) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format, &parts);
    // Further from 1970, two times could not be added.
    if (rest == nullptr || parts.tm_year < 0 || parts.tm_year > 200) continue;
    const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
    const auto time = time_after_midnight(rest);
    if (date.ok() && time)
      return std::chrono::nanoseconds(std::chrono::sys_days(date).time_since_epoch()).count() + *time;
  }
  return std::nullopt;
}

bool is_missing(std::string_view text) {
  constexpr std::array words = {"",    "-",    "--",  "\u2013", "\u2014", "na",
                                "n/a", "#n/a", "nan", "null",   "none"};
  return text.size() <= 4 && std::ranges::count(words, lower_case(text)) > 0;
}

}  // namespace rankscope::table
