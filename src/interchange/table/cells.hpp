// The numbers, clock times and dates of single cells, as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/quantity.hpp"

namespace rankscope::table {

/// A number without its grouping.
struct Numeral {
  std::string digits;  ///< with any sign, point and exponent, as `number_in` takes it
  char mark = 0;       ///< the decimal mark, if the spelling shows it
  /// Like 1.500, in which `mark` may as well group thousands. `digits` takes it for the decimal mark.
  bool is_two_way = false;
};

/// Nothing unless all of the text is one number, with any groups in threes.
std::optional<Numeral> numeral_in(std::string_view text);

/// The length of what may be a number at the start of the text: 4 for "1,5 ms".
size_t numeral_length(std::string_view text);

/// "1:20:05.5", or Slurm's "1-02:00:00". With two parts, `first_unit` is a minute or an hour.
std::optional<Time> clock_in(std::string_view text, Time first_unit);

/// "10:00", "10:00:05.25" or "2:30 PM".
std::optional<Time> time_of_day_in(std::string_view text);

/// The time since 1970 of a date, with any time of day and offset; UTC if there is none. `is_day_first`
/// decides only for such as 01/02/2024.
std::optional<Time> date_in(const std::string& text, bool is_day_first);

/// "", "-", "n/a" and the like.
bool is_missing(std::string_view text);

}  // namespace rankscope::table
