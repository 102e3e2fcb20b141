// The stream of a process's probes. docs/trace-format.md lists the fields.
#pragma once

#include "format/probe_plan.hpp"

namespace rankscope::format {

/// A record is its type, the length of its fields, and the fields. The first field is the probe's number.
enum class ProbeRecordType : uint64_t {
  thread = 0,  ///< only in an index: a kernel thread id, and the thread's number
  planned = 1,
  macro = 2,
  hit = 3,
  first_values = 4,
  tally = 5,
  problem = 6,
  measured_hit = 7,  ///< a hit that also says how much of its time was the probes' own
  own_time = 8,
};

enum class ProbeValueType : uint64_t { integer = 1, real = 2, text = 3, unknown = 4 };

constexpr bool is_hit(ProbeRecordType type) {
  return type == ProbeRecordType::hit || type == ProbeRecordType::measured_hit;
}

/// Whether a hit holds a number for the field. Its times and the program's values have places of their own.
constexpr bool is_counter(ProbeField field) {
  return field != ProbeField::wall_time && field != ProbeField::values;
}

}  // namespace rankscope::format
