// What the laws say in words and in a plot, and how far to trust them.
#pragma once

#include "features/scaling/study.hpp"

namespace rankscope::scaling {

struct Fitted {
  Quantity quantity;
  Model model;
};

/// Which part of each whole will be the largest at the largest target.
std::vector<Finding> dominance_findings(const Study& study, std::span<const Fitted> fitted);

/// The summary, the plot, and warnings of too few points or too long a reach.
void describe_leader(Report& report, const Study& study, const Fitted& leader);

}  // namespace rankscope::scaling
