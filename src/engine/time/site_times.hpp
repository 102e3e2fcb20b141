// Calls and time for each site.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

struct SiteTime {
  SiteId site;
  uint64_t calls = 0;
  Time total = 0;  ///< a recursive function's time counts once
  Time self = 0;
  Time longest_rank = 0;   ///< the largest total of one rank
  std::vector<int> ranks;  ///< that called it
};

/// For each site, the first with the same function, location and library entry, whatever their call paths.
std::vector<SiteId> sites_without_paths(const Trace& trace);

/// For each selected rank, the `sites_without_paths` that it called in the selection.
using SiteTimesByRank = std::vector<std::vector<SiteTime>>;
enum class FileCalls : uint8_t { left_out, included };
SiteTimesByRank site_times_by_rank(const Trace& trace, const Selection& selection, FileCalls files);

/// By total time, largest first.
std::vector<SiteTime> merge_site_times(const Trace& trace, const Selection& selection,
                                       const SiteTimesByRank& by_rank);

/// The `sites_without_paths` that were called in the selection, by total time, largest first.
std::vector<SiteTime> time_by_site(const Trace& trace, const Selection& selection);

}  // namespace rankscope
