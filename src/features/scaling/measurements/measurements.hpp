// Files that hold measurements at several settings, made without rankscope. Only `scaling` reads them.
#pragma once

#include <string>
#include <vector>

#include "interchange/common/format.hpp"

namespace rankscope {

namespace scaling {

struct Measurements {
  struct Heading {
    std::string title;
    bool is_parameter = false;
    bool in_seconds = false;
  };
  struct Entry {
    std::string label;            ///< what was measured, such as a region; may be empty
    bool holds_others = false;    ///< its time includes that of other labels
    std::vector<double> numbers;  ///< one for each heading; NaN for none
  };

  std::vector<Heading> headings;
  std::vector<Entry> entries;
};

/// Is it one of the usual names for the number of ranks, such as "p" or "procs"?
bool names_rank_count(std::string_view name);

Measurements read_extrap(const Path& path);
/// A table with a column or a row for each quantity.
Measurements read_measurement_table(const Path& path);

/// Either of the two.
Measurements read_measurements(const Path& path);

/// In place of a reader of traces: throws, and points to `scaling`.
Trace refuse_as_run(const Path& path);

}  // namespace scaling

InputFormat extrap_input();
InputFormat measurement_table_input();

}  // namespace rankscope
