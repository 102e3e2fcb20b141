// A table of measurements that were made without rankscope, and how a Trace carries one to `scaling`.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope::scaling {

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

Trace trace_of(const Measurements& measurements, std::string format);
/// Nothing for the trace of a run.
std::optional<Measurements> measurements_in(const Trace& trace);
/// Throws, and points to `scaling`, if the trace holds only measurements.
void expect_run(const std::string& name, const Trace& trace);

}  // namespace rankscope::scaling
