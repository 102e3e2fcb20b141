// Finished trials as tables, plots and a recommendation.
#pragma once

#include "features/mesh/balance/trial.hpp"
#include "report/report.hpp"

namespace rankscope::balance {

struct TrialResult {
  Setup setup;
  std::vector<StepResult> rows;
  double partitioner_seconds = 0;
  std::string failure;  ///< of the balancer, in the step after the last row
};

/// There must be a trial, and none that failed.
void add_results(const std::vector<TrialResult>& trials, Report& report);

}  // namespace rankscope::balance
