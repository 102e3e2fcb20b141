// A semi-Markov chain: the state gives the odds of the next one, and how long it is held.
#pragma once

#include <span>

#include "sequences/sequence.hpp"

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
    double seconds = 0;  ///< in all
    double mean_holding = 0, holding_deviation = 0;  ///< in seconds
    std::vector<Edge> edges;  ///< by `to`; none if it absorbs
  };

  std::vector<Node> nodes;
};

/// Pools all entities of all runs, whose states are joined by name. Linear in the visits.
Chain fit_chain(std::span<const Sequences* const> runs);

/// Each state's share of time in the long run. Where the chain has several closed classes, each is weighted by
/// the time seen in it. It reads only `probability`, `mean_holding` and, for that weighting, `seconds`.
std::vector<double> long_run_shares(const Chain& chain);

}  // namespace rankscope::sequences
