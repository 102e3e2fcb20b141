// Sampled computation as a table.
#pragma once

#include "engine/time/samples.hpp"
#include "report/report.hpp"

namespace rankscope {

/// A row for each sampled function, with its hottest line, largest first.
Table computation_table(const Trace& trace, const std::vector<Time>& by_frame);

}  // namespace rankscope
