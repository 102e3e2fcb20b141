// Finished trials as tables, plots and a recommendation.
#pragma once

#include "analysis/balance/trial.hpp"
#include "report/report.hpp"

namespace rankscope::balance {

/// There must be a trial.
void add_results(const std::vector<Trial>& trials, Report& report);

}  // namespace rankscope::balance
