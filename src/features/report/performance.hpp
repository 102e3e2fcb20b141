// Findings on where a run lost time.
#pragma once

#include "engine/time/efficiency.hpp"
#include "engine/waits/wait_sums.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// Of those `mpi_time` findings that are no communication.
inline constexpr const char* mpi_io_title = "Time in MPI-IO";

/// `waits` is by site, largest first. Causes come first, and then the rest, each costliest first.
std::vector<Finding> find_losses(const Run& run, const Efficiency& efficiency,
                                 const std::vector<WaitSum>& waits);

}  // namespace rankscope
