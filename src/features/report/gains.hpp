// What fixing each finding would gain, as a replay predicts it.
#pragma once

#include "features/report/thread_findings.hpp"

namespace rankscope {

/// Adds the replay's error to the summary and a sentence to each top finding whose fix can be modelled, and
/// gives the `gains` table. The causes among the findings must be those of `find_causes`, in their order.
Table predict_gains(const Run& run, std::vector<ThreadFinding> of_threads, Report& report);

}  // namespace rankscope
