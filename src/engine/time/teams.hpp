// The parallel regions of a run: who took part in each, and what their time went on.
#pragma once

#include "engine/engine.hpp"

namespace rankscope {

/// One execution of a region, or the sum of many short ones.
struct Team {
  struct Member {
    uint32_t thread = 0;
    CallId share;
    Time useful = 0;   ///< in its share, outside MPI and the runtime
    Time waiting = 0;  ///< at the barriers within the share and after it
    Time other = 0;    ///< in MPI, and waiting for locks, tasks and other threads
  };

  SiteId site;  ///< of the shares
  Interval interval;
  uint64_t count = 1;
  std::vector<Member> members;  ///< the master first
};

/// In the order of their masters and then of time. A nested region
/// is a team of its own, and is also part of the share around it.
std::vector<Team> teams_of(const Trace& trace, const Rank& rank);

/// Summed over ranks, and except for `length` over threads.
struct RegionTime {
  SiteId site;
  uint64_t count = 0;
  size_t threads = 0;  ///< of the largest team
  Time length = 0, all = 0, useful = 0, waiting = 0;
  Time in_runtime = 0;  ///< beyond `waiting`, and beyond waits for locks
  Time uneven = 0;      ///< by which the longest share's useful time exceeds the mean
  std::vector<int> ranks;
};

/// A result of the engine. A team that is partly selected counts in part. The longest come first.
struct RegionTimes {
  RegionTimes(const Engine& engine, const Selection& selection);

  std::vector<RegionTime> regions;
};

}  // namespace rankscope
