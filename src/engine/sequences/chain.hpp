// A semi-Markov chain: the state gives the odds of the next one, and how long it is held.
#pragma once

#include <span>

#include "engine/sequences/sequence.hpp"

namespace rankscope::sequences {

struct Chain {
  struct Edge {
    uint32_t to = 0;
    int64_t count = 0;
    double probability = 0;
  };
  struct Node {
    State state;
    int64_t visits = 0;
    double seconds = 0;                              ///< in all
    double mean_holding = 0, holding_deviation = 0;  ///< see holding_times.hpp
    std::vector<Edge> edges;                         ///< by `to`; none if it absorbs
  };

  std::vector<Node> nodes;
};

/// The states that some run visits, each name once.
struct JoinedStates {
  std::vector<State> states;
  std::vector<std::vector<uint32_t>> of_run;  ///< by run and StateId: the place in `states`
};
JoinedStates join_states(std::span<const Sequences* const> runs);

/// Sets the edges' probabilities from their counts, and sorts them.
void weigh_edges(std::vector<Chain::Edge>& edges);

/// Where a chain ends up.
struct Classes {
  struct Closed {
    std::vector<uint32_t> nodes;
    int64_t period = 1;  ///< every way back to a state takes a multiple of so many steps
  };
  std::vector<Closed> closed;
  /// States that lead only to a dead end where under 1% of the time was spent. That is how a run stops or is
  /// cut off, and says nothing of a longer one, so they count as not reached.
  std::vector<uint32_t> endings;
};
Classes find_classes(const Chain& chain);

/// Pools all entities of all runs, whose states are joined as by `join_states`. Linear in the visits.
Chain fit_chain(std::span<const Sequences* const> runs);

/// Each state's share of time in the long run. Where the chain has several closed classes, each is weighted
/// by the time seen in it. With none, they are the shares seen. It reads only `probability`, `mean_holding`
/// and, for that weighting, `seconds`.
std::vector<double> long_run_shares(const Chain& chain);

}  // namespace rankscope::sequences
