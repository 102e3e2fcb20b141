// A rank's use of memory: counters over time, and single faults if they were recorded.
#pragma once

#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

/// The names of the metrics in `Rank::readings` that describe the whole process. All but the resident size
/// are running totals since it started. Each runs straight between its readings, and stands still after the
/// last.
namespace usage {
constexpr std::string_view minor_faults = "minor_faults", major_faults = "major_faults";
constexpr std::string_view resident = "resident", storage_read = "storage_read",
                           storage_written = "storage_written";
constexpr std::string_view voluntary_switches = "voluntary_switches",
                           involuntary_switches = "involuntary_switches";
constexpr std::string_view user_time = "user_time", system_time = "system_time";  ///< in seconds
/// Where single faults were recorded, those that have no row. A metric is there only if it has some.
constexpr std::string_view system_minor_faults = "minor_faults_in_system_calls",
                           system_major_faults = "major_faults_in_system_calls";
constexpr std::string_view lost_minor_faults = "minor_faults_lost", lost_major_faults = "major_faults_lost";
}  // namespace usage

/// Its interval runs from when the kernel began to handle it until it was done.
struct Fault {
  static constexpr uint16_t content = first_derived_content + 2;

  uint64_t address = 0;
  LocationId line;      ///< the user's, also where the fault was within a library that it called
  uint32_t region = 0;  ///< the memory's name, such as "[heap]" or a mapped file, in `Trace::files`
  uint32_t thread = 0;
  uint32_t is_major = 0;
};
static_assert(sizeof(Fault) == 24);

using Faults = TimedRows<Fault>;

/// Whether a fault's line is the recorder's own code.
inline bool is_recorders(const Location& location) {
  return location.caller.starts_with("rankscope::recorder::") || std::string_view(location.module)
                                                                     .substr(location.module.rfind('/') + 1)
                                                                     .starts_with("librankscope-");
}

}  // namespace rankscope::resources
