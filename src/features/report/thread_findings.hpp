// Findings on the time that the threads of a rank lose to each other.
#pragma once

#include "engine/time/efficiency.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/command.hpp"

namespace rankscope {

struct ThreadFinding {
  Finding finding;
  LocationId place;          ///< of the region or the lock
  std::vector<bool> frames;  ///< of serial code: the function's, by frame
};

/// `waits` is by site, largest first. The costliest come first.
std::vector<ThreadFinding> find_thread_losses(const Run& run, const Efficiency& efficiency,
                                              const std::vector<WaitSum>& waits);

}  // namespace rankscope
