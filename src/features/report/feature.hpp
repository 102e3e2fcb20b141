// The `report` command: one screen, with the findings of every analysis that applies, costliest first.
#pragma once

#include "features/common/feature.hpp"

namespace rankscope {

Command report_command();

/// The command, but for --html.
Report make_report(const Request& request);

inline Feature report_feature() { return {.commands = {report_command}}; }

}  // namespace rankscope
