// The probes of a run: how each was defined, and what it recorded.
#pragma once

#include <map>
#include <variant>

#include "format/probe_plan.hpp"
#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

/// Unknown, an integer, a real or a text. Times are reals, in seconds; sizes are integers, in bytes.
using ProbeValue = std::variant<std::monostate, int64_t, double, std::string>;

struct ProbeColumn {
  format::ChosenField chosen;
  std::string name;  ///< the field's, or that which the program gave its value
};

struct ProbeRecord {
  int rank = 0;
  uint32_t thread = 0;  ///< threads that have no calls or states are numbered after those that do
  uint64_t hit = 0;     ///< from 1, on its thread
  Interval interval;
  std::vector<ProbeValue> values;  ///< one for each column
  Time own = 0;                    ///< of the interval: the probes' own time
  Time doubt = 0;                  ///< by how much that may be wrong
};

/// What became of a probe on one rank. `seen` is the sum of the three counts after it.
struct ProbeTally {
  int rank = 0;
  uint64_t seen = 0;
  uint64_t kept = 0;
  uint64_t skipped = 0;  ///< by `every`, or in a pause
  uint64_t lost = 0;     ///< never ended, or could not be measured
  std::string problem;   ///< why it was not armed, or not throughout; the trace's warnings say so too
};

struct Probe {
  format::ProbeSpec definition;      ///< without the addresses
  std::vector<ProbeColumn> columns;  ///< the chosen fields in order, and then the program's values
  std::vector<ProbeRecord> records;  ///< by rank, thread and hit
  std::vector<ProbeTally> tallies;   ///< for each rank that it was meant for
  /// How often a variable had no value, by its name and the reason.
  std::map<std::pair<std::string, format::UnknownValue>, int64_t> unknown;
};

enum class ProbeDetail : uint8_t { tallies, records };

/// Planned probes in the plan's order, and then the other macros.
std::vector<Probe> read_probes(const Trace& trace, ProbeDetail detail = ProbeDetail::records);

}  // namespace rankscope::resources
