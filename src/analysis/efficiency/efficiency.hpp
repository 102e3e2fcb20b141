// The POP efficiencies: how much of the ranks' time was computation, and how evenly it was shared.
#pragma once

#include "analysis/common/command.hpp"

namespace rankscope {

/// From the earliest exit of MPI_Init to the latest entry of MPI_Finalize, or the trace's own ends. A trace
/// with states is measured whole.
Interval measured_span(const Trace& trace);

/// The selected part of the measured span, summed over the selected ranks.
Time rank_time(const Trace& trace, const Selection& selection);

/// Is this cost worth a reader's attention? Below it lies the noise of any real run.
bool is_significant(Time cost, Time rank_time);

struct Efficiency {
  Time span = 0;
  std::vector<int> ranks;    ///< the selected ones that were recorded
  std::vector<Time> useful;  ///< of each: its main thread's time outside MPI, or in the running state
  double mean_useful = 0;    ///< in seconds
  std::optional<double> parallel, load_balance, communication;
};

Efficiency measure_efficiency(const Trace& trace, const Selection& selection);

/// A row for each run; computation scaling is against the first.
Table efficiency_table(std::span<const Run> runs, std::span<const Efficiency> measured);

Command efficiency_command();

}  // namespace rankscope
