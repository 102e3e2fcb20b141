// The order of a report's findings, in which one cost is one finding.
#pragma once

#include "report/report.hpp"

namespace rankscope {

/// Keeps each `part_of` true.
void insert_finding(size_t place, Finding finding, std::vector<Finding>& findings);

/// A cost of the ranks' own, or of the machine. If a delay is that very cost, it becomes a part of that.
void add_fault(Finding fault, std::vector<Finding>& findings);

/// Growing memory explains a decline.
void add_decline(Finding decline, std::vector<Finding>& findings);

void add_after_delays(Finding finding, std::vector<Finding>& findings);

}  // namespace rankscope
