// The chain of work that decided how long the run took.
#pragma once

#include "engine/delays/charges.hpp"

namespace rankscope {

struct PathStep {
  uint32_t timeline = 0;
  Interval interval;
};

/// Walks back from the end of the measured span, and at each wait changes to the thread that was waited
/// for. The steps are in order of time, and cover the span.
std::vector<PathStep> find_critical_path(const Timelines& timelines);

/// By rank: the selected part of the steps.
std::vector<Charges> charge_steps(const Timelines& timelines, std::span<const PathStep> steps,
                                  const Selection& selection);

}  // namespace rankscope
