// Waiting, summed by kind, rank and site.
#pragma once

#include "engine/waits/wait_states.hpp"
#include "features/common/command.hpp"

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

/// `total` is all rank time.
Table sites_table(const Trace& trace, std::span<const WaitSum> sums, Time total);
Finding describe_wait(const Run& run, const WaitSum& sum, Time total);

Command waits_command();

}  // namespace rankscope
