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

/// The nanoseconds of `interval` that the thread had no core, taking each loss as spread evenly.
inline double time_without_core(const CoreLosses& losses, uint32_t thread, Interval interval) {
  const auto rows = std::views::iota(size_t{0}, losses.size());
  const auto is_earlier = [&](size_t row) {
    return std::pair(losses[row].thread, losses.interval(row).end) <= std::pair(thread, interval.begin);
  };
  double lost = 0;
  for (size_t row = *std::ranges::partition_point(rows, is_earlier);
       row < losses.size() && losses[row].thread == thread && losses.interval(row).begin < interval.end;
       ++row)
    lost += losses[row].share * static_cast<double>(losses.interval(row).within(interval).length());
  return lost;
}

}  // namespace rankscope::resources
