// Files that hold measurements at several settings, made without rankscope. Only `scaling` reads them.
#pragma once

#include <string>
#include <vector>

#include "interchange/common/format.hpp"
#include "report/options.hpp"
#include "report/report.hpp"

namespace rankscope {

namespace scaling {

struct Measurements {
  struct Heading {
    std::string title;
    bool is_parameter = false;
    Unit unit = Unit::plain;
  };
  struct Entry {
    std::string label;            ///< what was measured, such as a region; may be empty
    bool holds_others = false;    ///< its time includes that of other labels
    std::vector<double> numbers;  ///< one for each heading; NaN for none
  };

  std::vector<Heading> headings;
  std::vector<Entry> entries;
  std::string columns;  ///< of a table: which were taken

  /// For Extra-P's files, whose parameters come first among the headings. `place` is for an error.
  void add(const std::string& place, const std::string& region, const std::string& metric,
           std::vector<double> setting, double value);
  /// Once all are added. A region holds those whose call path goes on from its own, as "main->solve" does.
  void finish();
};

/// Is it one of the usual names for the number of ranks, such as "p" or "procs"?
bool names_rank_count(std::string_view name);
/// Or for that of nodes, threads or the like? Also as in "Number of nodes".
bool names_processor_count(std::string_view name);

Measurements read_extrap(const Path& path);
/// Its two forms of JSON, and JSON Lines.
Measurements read_extrap_json(const Path& path);
/// A table with a column or a row for each quantity.
Measurements read_measurement_table(table::Reader& reader);

/// Any of those.
Measurements read_measurements(const Path& path, const Arguments& arguments);

/// In place of a reader of traces: throws, and points to `scaling`.
Trace refuse_as_run(const Path& path);

}  // namespace scaling

InputFormat extrap_input();
InputFormat extrap_json_input();
InputFormat measurement_table_input();

}  // namespace rankscope
