// Work for each selected rank, on all cores, or on all processes of rankscope-mpi.
#pragma once

#include "base/sharing.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

/// `work(number, rank)` for each selected rank, in parallel.
template <class Work>
auto map_ranks(const Trace& trace, const Selection& selection, const Work& work) {
  return map_in_parallel(selection.ranks().size(), [&](size_t index) {
    const int number = selection.ranks()[index];
    return work(number, trace.ranks[number]);
  });
}

/// `map_ranks`, over all processes.
template <class Work>
auto share_ranks(const Trace& trace, const Selection& selection, const Work& work) {
  return share_out(selection.ranks().size(), [&](size_t index) {
    const int number = selection.ranks()[index];
    return work(number, trace.ranks[number]);
  });
}

}  // namespace rankscope
