// What the laws say in words and in a plot, and how far to trust them.
#pragma once

#include "features/scaling/study.hpp"

namespace rankscope::scaling {

/// Which part of each whole will be the largest at the largest target.
std::vector<Finding> dominance_findings(const Study& study, std::span<const Fitted> fitted);

/// For each setting and reason: which quantities get no prediction, and what to run.
void warn_of_withheld(Report& report, const Study& study, std::span<const Fitted> fitted);

/// The summary, the plot, and warnings of too few points or too long a reach.
void describe_leader(Report& report, const Study& study, const Fitted& leader);

}  // namespace rankscope::scaling
