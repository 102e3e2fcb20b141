// Splits the lines of a table into cells: between separators, with quotes as in RFC 4180, or between spaces.
#pragma once

#include <string>
#include <vector>

#include "interchange/table/text_input.hpp"

namespace rankscope::table {

using Cells = std::vector<std::string>;

struct Dialect {
  char separator = ',';
  bool is_aligned = false;  ///< with spaces: it takes two to part cells, so a cell may hold single ones
  /// With spaces: where each title begins and ends in its line.
  std::vector<std::pair<size_t, size_t>> spans;
};

/// In the order in which they are tried.
const std::vector<Dialect>& all_dialects();

/// Also notes the titles' places in `dialect`. None if a quote is left open.
Cells split_titles(std::string_view line, Dialect& dialect);

/// Fills `cells`, unquoted and trimmed. False if the text ends within quotes.
bool split_row(std::string_view text, const Dialect& dialect, Cells& cells);

/// False for a blank row, a comment, and a rule such as `-----` or `|---|---|`.
bool holds_data(const Cells& cells);

/// The unit of time of a cell such as "ms" or "[ms]"; empty for any other.
std::string unit_in(std::string_view cell);
/// Some tables give the units in a second row of titles.
bool holds_units(const Cells& cells);

/// The rows that hold data.
class Rows {
 public:
  /// `titles` are those in line `header_line`, which is 0 if there is none. Repeats of them are skipped.
  Rows(const Path& path, Dialect dialect, uint64_t header_line, Cells titles);

  bool next();

  /// Empty cells past the last title are dropped.
  Cells cells;

  const TextInput& input() const { return input_; }
  /// Where and why the rows stopped before the end of the file; empty if they did not.
  const std::string& damage() const { return damage_; }

 private:
  bool next_of_any_kind();

  TextInput input_;
  Dialect dialect_;
  Cells titles_;
  std::string damage_;
};

}  // namespace rankscope::table
