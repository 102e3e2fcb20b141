// Where a thread that calls MPI was ready to run, but had no core.
#pragma once

#include <ranges>

#include "trace/model/timed_rows.hpp"

namespace rankscope::resources {

/// Its interval is one call, or the computation between two. In a run of polls it concerns the computation.
struct CoreLoss {
  static constexpr uint16_t content = first_derived_content + 10;

  float share = 0;  ///< of the interval
  uint32_t thread = 0;
};

/// Those of one thread do not overlap.
using CoreLosses = TimedRows<CoreLoss>;

/// Calls `use(part, share)` for each of the thread's rows that overlaps the interval.
template <class Row, class Use>
void for_each_share(const TimedRows<Row>& rows, uint32_t thread, Interval interval, const Use& use) {
  const auto is_earlier = [&](size_t row) {
    return std::pair(rows[row].thread, rows.interval(row).end) <= std::pair(thread, interval.begin);
  };
  const auto numbers = std::views::iota(size_t{0}, rows.size());
  for (size_t row = std::ranges::partition_point(numbers, is_earlier) - numbers.begin();
       row < rows.size() && rows[row].thread == thread && rows.interval(row).begin < interval.end; ++row)
    use(rows.interval(row).within(interval), rows[row].share);
}

/// The nanoseconds of `interval` that the thread had no core, taking each loss as spread evenly.
inline double time_without_core(const CoreLosses& losses, uint32_t thread, Interval interval) {
  double lost = 0;
  for_each_share(losses, thread, interval,
                 [&](Interval part, double share) { lost += share * static_cast<double>(part.length()); });
  return lost;
}

}  // namespace rankscope::resources
