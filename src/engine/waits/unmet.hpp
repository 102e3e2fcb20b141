// The dependencies of a blocked thread whose release has not come. The trace has no call for such a release,
// so each is a node of the wait graph that stands for the ranks which could still make it.
#pragma once

#include <functional>

#include "engine/waits/standstill.hpp"

namespace rankscope {

struct Unmet {
  std::vector<WaitGraph::Node> certain;  ///< it needs all of these
  std::vector<WaitGraph::Node> perhaps;  ///< it needs at least one of these, if it is not merely slow
  bool any_will_do = false;              ///< the call returns as soon as one is met
};

/// Adds what it knows of the position with that index.
using FindUnmet = std::function<void(size_t position, Unmet& unmet)>;

/// For messages, collectives and MPI_Finalize. It fills the standstill's `unreceived` and `mismatches`.
FindUnmet unmet_operations(Standstill& standstill);

/// For posts, completions, locks and progress. It fills the standstill's `epoch_waits`.
FindUnmet unmet_epochs(Standstill& standstill);

}  // namespace rankscope
