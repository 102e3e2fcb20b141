// Finds a table's header, and by its titles what kind of table it is and which column holds what.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "interchange/table/rows.hpp"

namespace rankscope::table {

/// "Event Type", "event_type" and "EventType" are one name.
std::string letters_of(std::string_view text);

/// Are the title's letters among the words, which spaces part?
bool is_among(std::string_view title, std::string_view words);

struct Title {
  explicit Title(std::string_view cell);

  std::string text;   ///< as written
  std::string label;  ///< without the unit
  std::string unit;   ///< what stands in brackets, or a unit of time at the end, as in "time_ms"
};

/// What a column may be for.
struct Role {
  std::string name;  ///< for --column
  /// Spaces part the titles, and `|` their ranks. Those of the first rank that the header has are taken.
  std::string titles;
  bool is_needed = false;
  bool is_time = false;  ///< its title may end in a unit
  bool takes_several = false;
};

struct Header;

/// A kind of table.
struct Layout {
  std::string noun;  ///< such as "states"
  std::vector<Role> roles;
  /// A further test, for a kind whose titles are free. The row is the first, or empty if there is none.
  bool (*accepts)(const Header&, const Cells& row) = nullptr;
  /// For a kind that may lack its header: the titles of the columns, if the first rows are of this kind.
  Cells (*implied_titles)(std::span<const Cells> rows) = nullptr;
};

/// What the user said of a table, with --column, --unit, --decimal and --dates.
struct Choices {
  std::vector<std::pair<std::string, std::string>> columns;  ///< role, or "ignore", and title, or "none"
  std::vector<std::pair<std::string, std::string>> units;    ///< title, or "" for any, and unit
  char decimal = 0;
  std::optional<bool> is_day_first;
};

struct Header {
  const Layout* layout = nullptr;
  Dialect dialect;
  uint64_t line = 0;  ///< 0 for a table without one
  std::vector<Title> titles;
  std::map<std::string, std::vector<size_t>> columns;  ///< by role, and under "ignore"

  /// The column that the user means by that title.
  std::optional<size_t> column_titled(std::string_view typed) const;
  const std::vector<size_t>& all(const std::string& role) const;
  bool has_role(size_t column) const;
};

/// Judges by the start of the file. Of two kinds that fit, the one that needs more columns is taken.
std::optional<Header> find_header(const Path& path, std::span<const Layout* const> layouts,
                                  const Choices& choices);

/// For a file in which no header was found: if it looks like a table, throws, and says what it lacks.
void refuse_if_table(const Path& path, std::span<const Layout* const> layouts, const Choices& choices);

/// "'a', 'b' and 'c'", with ten at most.
std::string show_titles(const Header& header, std::span<const size_t> columns);

}  // namespace rankscope::table
