// The deterministic part of a chain: runs of states in which each leaves no choice of the next.
#pragma once

#include "engine/sequences/chain.hpp"
#include "report/report.hpp"

namespace rankscope::model {

/// Adds the table `fixed`, and a sentence if there is such a run. `lead` begins that sentence.
void describe_fixed_runs(const sequences::Chain& chain, std::string_view lead, Report& report);

}  // namespace rankscope::model
