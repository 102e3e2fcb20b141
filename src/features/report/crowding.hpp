// Signs that the machine, and not the program, is at fault.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

struct Descheduled {
  Time time = 0;
  double share = 0;  ///< of the time for which it was watched
};

/// For how long the rank's main thread was ready to run but had no core; nothing if that was not recorded.
std::optional<Descheduled> time_descheduled(const Trace& trace, const Rank& rank,
                                            Interval window = {0, INT64_MAX});

/// Ranks that share cores, and ranks that other work kept from theirs.
std::vector<Finding> find_machine_faults(const Run& run);

}  // namespace rankscope
