// Finished trials as tables, plots and a recommendation.
#pragma once

#include "features/mesh/balance/trial.hpp"
#include "report/report.hpp"

namespace rankscope::balance {

struct TrialResult {
  Setup setup;
  std::vector<StepResult> rows;
  double partitioner_seconds = 0;
  std::string failure;                           ///< of the balancer, in the step after the last row
  std::vector<std::vector<int32_t>> partitions;  ///< by row, if they were asked for
};

/// What the times of the trials are worth. The shares that are not known are 0 in them.
enum class Known : uint8_t {
  loads,        ///< the metric is no time, and nothing turns it into one
  computation,  ///< the machine's costs are unknown
  total,        ///< they are unknown, but too few messages are sent for that to matter
  all,
};

/// There must be a trial, and none that failed.
void add_results(const std::vector<TrialResult>& trials, Known known, Report& report);

/// Those of each row's elements.
using StepIds = std::vector<std::shared_ptr<const std::vector<uint64_t>>>;

Table partition_table(std::vector<TrialResult> trials, StepIds ids);

}  // namespace rankscope::balance
