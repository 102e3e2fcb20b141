// Changes to a run's computation, as the replay takes them: a part made faster, or shared out evenly.
#pragma once

#include "engine/loops/phases.hpp"
#include "engine/replay/replay.hpp"

namespace rankscope {

/// As `Changes::scalings`.
using Scalings = std::vector<std::vector<simulation::Scaling>>;
using simulation::row_of_thread;

/// An empty row for each thread.
Scalings scalings_by_thread(const Trace& trace);

/// In the parallel regions that begin within `visits`, or in those at one place, every thread has the mean
/// share.
Scalings balance_teams(const Trace& trace, const Visits& visits);
Scalings balance_region(const Trace& trace, LocationId region);
/// The longer shares there take only as long as the others.
Scalings trim_region(const Trace& trace, LocationId region);
/// The work of every region is shared among that many threads, as unevenly as it was.
Scalings resize_teams(const Trace& trace, int threads);

/// Both at once. Where they overlap, their factors multiply.
Scalings compose(const Scalings& one, const Scalings& other);

/// The computation in `visits` is `speedup` times as fast.
Scalings faster_in(const Visits& visits, double speedup);

/// Leaves all but the sorted `ranks` as they were recorded.
Scalings only_on_ranks(const Trace& trace, Scalings scalings, std::span<const int> ranks);

/// One visit for each rank, from its MPI_Init to its MPI_Finalize.
Visits whole_run(const Trace& trace);

/// `given`, and then in each visit even shares in every region, and the mean computation for every rank
/// that computes there. In a run with GPUs, their kernels are evened out instead.
Scalings balance_visits(const Trace& trace, const Visits& visits, const Scalings& given = {});

/// A function and all that it calls are `speedup` times as fast. A region gives its own intervals. For a
/// sampled function, the stretches between MPI calls shrink by its share of them. Throws, with a suggestion,
/// if it is neither. Warns if it has few samples.
Scalings faster_function(const Trace& trace, const std::string& name, double speedup,
                         std::vector<std::string>& warnings);

/// The same for the samples whose innermost frame is `chosen`, which is by frame.
Scalings faster_samples(const Trace& trace, const std::vector<bool>& chosen, double speedup);

/// Calls `use(part, factor)` for the parts of `interval`, in order, with 1 where no scaling holds.
template <class Use>
void for_each_scaled_part(const Scalings& scalings, size_t row, Interval interval, const Use& use) {
  if (!scalings.empty()) {
    const size_t rank = row % scalings.size();
    const auto end_of = [](const simulation::Scaling& scaling) { return scaling.interval.end; };
    for (auto next = std::ranges::upper_bound(scalings[rank], interval.begin, {}, end_of);
         next != scalings[rank].end() && next->interval.begin < interval.end; ++next) {
      const Interval part = next->interval.within(interval);
      if (part.begin > interval.begin) use(Interval{interval.begin, part.begin}, 1.0);
      use(part, next->factor);
      interval.begin = part.end;
    }
  }
  if (interval.length() > 0) use(interval, 1.0);
}

}  // namespace rankscope
