// Makes one job of those that spawned or connected to each other.
#pragma once

#include "trace/logs/recording.hpp"

namespace rankscope::logs {

/// The ranks of a later job follow those of an earlier one, and communicators list the new numbers. The two
/// sides of a joining are paired only if their calls, sizes and times leave no choice.
void join_jobs(std::vector<Job>& jobs);

}  // namespace rankscope::logs
