// The parts of the answer of `paging`.
#pragma once

#include <cmath>

#include "features/paging/skyline.hpp"
#include "report/report.hpp"

namespace rankscope::paging {

struct Study {
  const Trace& trace;
  Interval span;
  std::vector<Skyline> ranks;  ///< those that are selected and have counters
};

/// Counters are whole, but not between readings.
inline int64_t whole(double amount) { return std::llround(amount); }

Table sites_table(const Study& study);
Table regions_table(const Study& study);
/// One of those two, with each line or region once, for all ranks together.
Table summed_over_ranks(const Table& by_rank, std::string name);
Table heap_table(const Study& study);
Table peaks_table(const Study& study);
Table ranks_table(const Study& study);

/// Each rank against the mean of the others, so that the cost grows with the ranks and not with their pairs.
Table correlations_table(const Study& study);

Table skyline_table(const std::shared_ptr<const Study>& study, size_t points);
Table load_table(const Study& study, size_t points);
/// The skylines, and the load.
std::vector<Listing> drawings(const Study& study);

}  // namespace rankscope::paging
