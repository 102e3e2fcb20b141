// Waiting, summed by kind, rank and site.
#pragma once

#include <span>
#include <vector>

#include "engine/waits/wait_states.hpp"

namespace rankscope {

/// Time by the rank that is meant, sorted by rank.
using TimeByRank = std::vector<std::pair<int, Time>>;

/// The waits of one kind at one site.
struct WaitSum {
  WaitKind kind{};
  SiteId site;
  Time time = 0;
  uint64_t count = 0;
  TimeByRank waiters;
  TimeByRank causes;
  Interval worst;
};

/// One for each rank, kind and site; largest first. `known` has each rank's waits, if they were found
/// already.
std::vector<WaitSum> sum_waits_by_rank(const Trace& trace, const Selection& selection,
                                       std::span<const Column<Wait>> known = {});

/// One for each kind and site; largest first.
std::vector<WaitSum> merge_ranks(const Trace& trace, const std::vector<WaitSum>& by_rank);

/// The fewest ranks that account for nine tenths of the time, and any that come close to those.
std::vector<int> main_ranks(TimeByRank times);

}  // namespace rankscope
