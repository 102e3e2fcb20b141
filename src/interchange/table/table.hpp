// The cells, header and numbers of a table, as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/quantity.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::csv {

/// Fills `cells`, unquoted and trimmed. False if the text ends within quotes.
bool split_row(std::string_view text, char separator, std::vector<std::string>& cells);
/// Reads on, for a row whose first line ended within quotes. False if they do not end soon.
bool continue_row(TextInput& input, std::string_view start, char separator, std::vector<std::string>& cells);

/// "Event Type", "event_type" and "EventType" are one name.
std::string letters_of(std::string_view text);

struct Header {
  char separator = ',';
  size_t width = 0;
  std::optional<size_t> time, type, name, process, thread;
  std::string unit;                  ///< as written after the time column's name
  bool names_ranks = false;          ///< the process column is called "rank"
  std::vector<std::string> ignored;  ///< the titles of the other columns

  bool is_whole() const { return time && type && name; }
  /// The titles of the columns that it needs to be whole.
  std::vector<std::string> missing() const;
};

/// Nothing unless the line names at least two of the time, the type, the name and the process.
std::optional<Header> header_in(std::string_view line);

std::optional<Time> unit_named(std::string_view name);

/// Rewrites a column's numbers with a decimal point and no grouping.
class DecimalMarks {
 public:
  explicit DecimalMarks(char separator) : separator_(separator) {}
  /// Nothing if the number could be read in two ways.
  std::optional<std::string> plain(std::string number);

 private:
  char separator_;
  char decimal_ = 0;  ///< as seen so far
};

}  // namespace rankscope::csv
