// Work by rank, for the commands that rankscope-mpi shares.
#pragma once

#include "base/sharing.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

/// `map_ranks`, over all processes.
template <class Work>
auto share_ranks(const Trace& trace, const Selection& selection, const Work& work) {
  return share_out(selection.ranks().size(), [&](size_t index) {
    const int number = selection.ranks()[index];
    return work(number, trace.ranks[number]);
  });
}

}  // namespace rankscope
