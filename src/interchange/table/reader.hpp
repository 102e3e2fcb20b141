// The one reader of tables. It gives each row's cells as numbers and times, refuses what could be read in two
// ways, and says what it took. It streams; a doubt that other rows may settle costs one more pass.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "interchange/table/cells.hpp"
#include "interchange/table/header.hpp"

namespace rankscope::table {

/// The trace's property that holds `Reader::description`.
constexpr const char* columns_property = "columns";

struct Amount {
  enum class Kind : uint8_t { plain, share, seconds };

  double value = 0;
  Kind kind{};
};

/// Of all the cells of a column.
struct Facts {
  bool varies = false;
  bool repeats = false;
  bool counts_from_start = false;  ///< it holds only whole numbers, and the least is 0 or 1
  uint64_t largest = 0;            ///< of those
  uint64_t rows = 0;

  /// Two rows are too few to tell.
  bool numbers_the_rows() const { return !repeats && rows > 2; }
};

class Reader {
 public:
  /// Throws if two columns claim one role.
  Reader(const Path& path, Header found, Choices choices);

  const Path path;
  Header header;  ///< a kind of table may refine the roles, for `description`

  std::optional<size_t> column(const std::string& role) const;
  /// Did the user say which column has that role, or that none has?
  bool is_chosen(const std::string& role) const;
  /// The titled columns that have no role.
  std::vector<size_t> other_columns() const;
  /// A pass of its own over up to a million rows, padded to the header's width, until `visit` gives false.
  void scan(const std::function<bool(const Cells&)>& visit) const;
  /// One for each of `columns`, from such a pass.
  std::vector<Facts> survey(std::span<const size_t> columns) const;
  /// Throws if there are candidates for a role that no column has, and for which the user chose none.
  void refuse_guess(const std::string& role, std::span<const size_t> candidates) const;

  void set_unit(size_t column, const std::string& unit);
  /// For a column that has no unit of its own: that of another, if it has one.
  void share_unit(size_t column, size_t other);
  /// Without a unit, the column holds seconds. Otherwise that is refused.
  void default_to_seconds(size_t column) { columns_[column].defaults_to_seconds = true; }
  /// Whether the column's title or --unit names a unit of time. A bare --unit counts if `is_time`.
  bool has_unit(size_t column, bool is_time);

  bool next() { return rows_.next(); }
  Cells& cells() { return rows_.cells; }
  const std::string& cell(size_t column) const { return rows_.cells[column]; }
  /// Pads the row to the header's width. Throws if it is wider.
  void fit_row();
  const TextInput& input() const { return rows_.input(); }
  const std::string& damage() const { return rows_.damage(); }

  // Each gives nothing if the cell is no such thing, and throws if it is one in two ways.
  std::optional<double> number(size_t column);
  std::optional<uint64_t> whole(size_t column);
  /// A number in the column's unit, "1 min 30 s" or "01:30:00".
  std::optional<Time> duration(size_t column);
  /// The same in seconds, with all the digits of a number.
  std::optional<double> seconds(size_t column);
  /// A duration, a time of day or a date.
  std::optional<Time> moment(size_t index);
  /// A number, "95%" or a duration; the same throughout the column.
  std::optional<Amount> amount(size_t column);

  /// "FILE:LINE: TITLE is 'CELL', " and the rest.
  [[noreturn]] void refuse(size_t column, std::string_view rest) const;

  /// Which columns and units were taken, once the rows are read.
  std::string description() const;
  /// Was a number taken for seconds only by default?
  bool has_assumed_seconds() const;

 private:
  enum Form : uint8_t { bare = 1, with_unit = 2, clock = 4, date = 8, per_cent = 16 };
  struct Column {
    std::string unit;
    Time worth = 0;  ///< of the unit; 0 if it is not one of time
    bool defaults_to_seconds = false;
    uint8_t forms = 0;  ///< seen so far
    char decimal = 0;   ///< by which its two-way numbers are read
    std::optional<bool> is_day_first;
    Time last_clock = 0;
  };

  void take_row_of_units();
  std::optional<std::string> digits_of(size_t column, std::string_view text);
  char find_decimal_mark(size_t column, char mark) const;
  bool find_date_order(size_t column) const;
  Time unit_of_bare(size_t index);
  std::optional<Time> clock_of(size_t column, std::string_view text);
  std::optional<Time> spelt_duration(size_t column);
  void note(size_t index, Form form);
  std::string describe(size_t index) const;

  Choices choices_;
  uint64_t last_title_line_ = 0;
  std::vector<Column> columns_;
  Rows rows_;
};

}  // namespace rankscope::table
