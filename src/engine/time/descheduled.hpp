// The time for which the machine kept a rank from running.
#pragma once

#include <optional>

#include "trace/model/trace.hpp"

namespace rankscope {

struct Descheduled {
  Time time = 0;
  double share = 0;  ///< of the time for which it was watched
};

/// For how long the rank's main thread was ready to run but had no core; nothing if that was not recorded.
std::optional<Descheduled> time_descheduled(const Trace& trace, const Rank& rank,
                                            Interval window = {0, INT64_MAX});

/// Samples count CPU time, of which threads that share a core get less than the clock shows.
double share_on_core(const Trace& trace, const Rank& rank);

}  // namespace rankscope
