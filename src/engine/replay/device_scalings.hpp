// Changes to the work of GPUs and their hosts, as the replay takes them.
#pragma once

#include "engine/replay/scalings.hpp"
#include "engine/time/timelines.hpp"

namespace rankscope {

/// By rank: how long the main thread and the streams spend in the `chosen` activities, which is by activity.
std::vector<Time> time_in_activities(const Timelines& timelines, const std::vector<bool>& chosen);

/// Those activities take `factors[rank]` times as long.
Scalings scale_activities(const Timelines& timelines, const std::vector<bool>& chosen,
                          const std::vector<double>& factors);

/// By activity.
std::vector<bool> activities_with_role(const Timelines& timelines, DeviceRole role);

/// The factors that give every rank with some time the mean of those times.
std::vector<double> evening_factors(const std::vector<Time>& times);

/// The computing kernels of the sorted `ranks` are `speedup` times as fast.
Scalings faster_kernels(const Timelines& timelines, std::span<const int> ranks, double speedup);

/// `given`, and then in each visit the mean time in computing kernels for every rank that has some.
Scalings balance_kernels(const Trace& trace, const Visits& visits, const Scalings& given);

}  // namespace rankscope
