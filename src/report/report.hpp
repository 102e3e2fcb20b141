// What every analysis gives: tables with units, findings and warnings. It knows nothing of how it is shown.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace rankscope {

/// How a column's values are shown to people. JSON and CSV give them plain.
enum class Unit : uint8_t {
  plain,
  number,  ///< an identifier, such as a rank or a tag
  count,
  repeats,  ///< a count that text leaves out if it is 1 throughout
  remark,   ///< a flag that text leaves out if it is never set
  seconds,
  moment,  ///< seconds since the first event
  bytes,
  share,
  ratio,
  site,
  function,
};

struct Field {
  std::string name;
  Unit unit = Unit::plain;
  /// On a narrow terminal, columns with a higher number are left out first; 0 is always shown.
  int expendable = 0;
  bool is_named_by_user = false;  ///< text then heads it as it was written

  static constexpr int never_in_text = 100;
};

struct Cell {
  std::variant<std::monostate, bool, int64_t, double, std::string, std::vector<int>> value;

  Cell() = default;
  Cell(bool flag) : value(flag) {}
  template <std::integral Integer>
  Cell(Integer number) : value(static_cast<int64_t>(number)) {}
  Cell(double number) : value(number) {}
  Cell(std::string text) : value(std::move(text)) {}
  Cell(const char* text) : value(std::string(text)) {}
  Cell(std::vector<int> ranks) : value(std::move(ranks)) {}
  template <class T>
  Cell(const std::optional<T>& known) : Cell(known ? Cell(*known) : Cell()) {}

  bool is_null() const { return value.index() == 0; }
};

/// Null for an empty text.
Cell text_or_null(const std::string& text);

using Row = std::vector<Cell>;
/// Returns false to stop.
using RowVisitor = std::function<bool(const Row&)>;

struct Table {
  std::string name;
  std::string title;
  std::vector<Field> fields;
  std::vector<Row> rows;

  /// For a table too long to hold: makes its `streamed_rows` rows on demand, in place of `rows`.
  std::function<void(const RowVisitor&)> stream;
  uint64_t streamed_rows = 0;

  std::string when_empty = "none";  ///< what text says instead; with "" it leaves the table out
  uint64_t rows_in_text = 20;       ///< unless the user sets a limit
  bool is_record = false;           ///< one row, which text shows as a list
  bool as_sentences = false;        ///< text shows only the last column, wrapped
  bool in_text = true;              ///< false: text shows it only if it is asked for by name

  uint64_t size() const { return stream ? streamed_rows : rows.size(); }
  void for_each_row(const RowVisitor& visit) const;
};

struct Finding {
  std::string kind;
  std::string title;
  std::string message;
  std::optional<double> seconds;  ///< its cost, summed over ranks
  std::optional<double> share;    ///< of all rank time
  std::vector<int> ranks;
  std::optional<std::string> site;
  std::string caller;
  std::string next;                      ///< a command that tells more
  std::optional<double> start_s, end_s;  ///< of its worst instance
  std::optional<size_t> part_of;         ///< the finding that explains this one, and stands for it in text
};

/// Lines that text shows as they are, such as a drawing or a plot.
struct Listing {
  std::string title;
  std::string text;
};

struct Report {
  std::string command;
  std::vector<std::string> summary;  ///< sentences that text begins with
  std::vector<Table> tables;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
  bool check_failed = false;
  std::vector<Listing> listings;  ///< after the tables

  /// Throws, with the choices, if there is no such table.
  const Table& table(const std::string& name) const;
};

}  // namespace rankscope
