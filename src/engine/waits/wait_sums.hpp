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
  int thread = 0;  ///< of its rank, unless ranks are merged
};

/// Whether the waits are wanted again, and so are worth their memory.
enum class WaitsAre : uint8_t { kept, streamed };

/// One for each rank, thread, kind and site; largest first.
std::vector<WaitSum> sum_waits_by_thread(const Engine& engine, const Selection& selection, WaitsAre mode);

/// One for each kind and site; largest first.
std::vector<WaitSum> merge_ranks(const Trace& trace, const std::vector<WaitSum>& by_rank);

/// The fewest ranks that account for nine tenths of the time, and any that come close to those.
std::vector<int> main_ranks(TimeByRank times);

}  // namespace rankscope
