// The POP efficiencies: how much of the ranks' time was computation, and how evenly it was shared.
#pragma once

#include <optional>
#include <vector>

#include "engine/time/thread_times.hpp"

namespace rankscope {

/// From the earliest exit of MPI_Init to the latest entry of MPI_Finalize, or the trace's own ends. A trace
/// with states is measured whole.
Interval measured_span(const Trace& trace);

/// The part of `span` between the rank's own MPI_Init and its MPI_Finalize or its end.
Interval active_span(const Trace& trace, const Rank& rank, Interval span);

/// The selected part of `span` in which the main thread of rank `number` computed.
Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span);
/// Quicker for spans that follow each other, given the same `hint`.
Time useful_time(const Trace& trace, const Selection& selection, int number, Interval span, size_t& hint);

/// The selected part of the measured span, summed over the working threads of the selected ranks.
Time rank_time(const Trace& trace, const Selection& selection);

/// Is this cost worth a reader's attention? Below it lies the noise of any real run.
bool is_significant(Time cost, Time rank_time);

/// For costs that are taken largest first: much may be spread over many, none of which stands out, and the
/// first few of those deserve a finding too. `rest` includes `cost`.
inline bool deserves_finding(Time cost, Time rest, size_t findings_so_far, Time rank_time) {
  return is_significant(cost, rank_time) || (findings_so_far < 3 && is_significant(rest / 2, rank_time));
}

struct Efficiency {
  Time span = 0;
  std::vector<int> ranks;  ///< the selected ones that were recorded
  std::vector<Time>
      useful;  ///< of each: its working threads' mean time in their own code, or in the running state
  double mean_useful = 0;  ///< in seconds, over working threads
  Time most_useful = 0;    ///< of one of them
  size_t seats = 0;        ///< how many they are
  std::optional<double> parallel, load_balance, communication;
  std::optional<ThreadTimes> threads;  ///< if the trace knows of any; summed over them
  bool knows_thread_waits = true;      ///< else only the sum of their idle, waiting and overhead is right
  std::optional<double> serialisation, transfer, mpi_io;  ///< see ideal.hpp
};

/// `parallel` is `mpi` times `threads`, and that the product of the other three.
struct ThreadFactors {
  std::optional<double> mpi, threads, serial, balance, overhead;
};
ThreadFactors thread_factors(const Efficiency& efficiency);

/// Leaves out the times at which any selected rank was paused: ranks compare only over the same time.
Selection while_all_recorded(const Trace& trace, Selection selection);

Efficiency measure_efficiency(const Trace& trace, const Selection& asked);

}  // namespace rankscope
