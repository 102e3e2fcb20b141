// Time and efficiency by run, phase and iteration, so that a user sees when a run went bad.
#pragma once

#include "engine/loops/phases.hpp"
#include "engine/time/efficiency.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// What the selected ranks did in the selected and measured part of some visits.
struct Part {
  size_t first = 0, last = 0;  ///< visits, counted from 1
  size_t visits = 0;           ///< the most that one rank has in the selection
  size_t seats = 0;            ///< working threads
  Interval extent{INT64_MAX, 0};
  Time longest = 0;  ///< of one rank
  Time most_useful = 0;
  double total = 0, useful = 0;  ///< in seconds, summed over working threads
  double in_mpi = 0;             ///< likewise

  double parallel() const { return useful / static_cast<double>(seats) / seconds(longest); }
};

/// A Part for every `stride` visits from `first` (counted from 1) on, but for those with no selected time.
std::vector<Part> measure_visits(const Run& run, const Visits& visits, size_t stride, size_t first = 1);

/// The least that tells how a visit went, since there may be millions.
struct Pace {
  size_t visit = 0;  ///< counted from 1
  double seconds = 0, parallel = 0;
};

/// Of each visit that has selected time.
std::vector<Pace> measure_paces(const Run& run, const Visits& visits);
/// All about one of those.
Part measure_visit(const Run& run, const Visits& visits, size_t number);

/// The columns that a command gives for each Part.
struct PartColumns {
  std::string title;  ///< to go before "by phase"
  std::vector<Field> fields;
  std::function<Row(const Part&)> cells;
};

/// `phases`, `iterations`, and for text `iteration_ranges`, which has about ten rows.
std::vector<Table> breakdown_tables(const Run& run, PartColumns columns);

/// A row for each run; computation scaling is against the first.
Table efficiency_table(std::span<const Run> runs, std::span<const Efficiency> measured);

}  // namespace rankscope
