// Finds a resource in the states of runs: states that only so many entities can be in at once, and the state
// in which the others queue for them.
#pragma once

#include "engine/sequences/chain.hpp"
#include "features/scaling/laws/law.hpp"

namespace rankscope::scaling {

/// The chain of one run.
struct ChainSample {
  Setting at;
  sequences::Chain chain;
  double entities = 0;
  /// At evenly spaced moments: how many entities are in each node of the chain.
  std::vector<std::vector<int>> census;
};

ChainSample chain_sample(const Setting& at, const sequences::Sequences& sequences);

struct Resource {
  std::string queue;
  std::vector<std::string> holders;  ///< the states in which an entity has it, in the order of their use
  int capacity = 0;
};

/// It must have the same capacity at all settings, and a queue at two at least. Of several, the one with the
/// longest queue.
std::optional<Resource> find_resource(std::span<const ChainSample> samples);

/// While the resource is full: the time in its other states for each second in `state`. Nothing if it was
/// seldom full.
std::optional<double> others_when_full(const ChainSample& sample, const Resource& resource,
                                       const std::string& state);

/// The mean wait of a closed queue with exponential times, whose entities spend `away` between turns and
/// `held` in one.
double queueing_time(double entities, int capacity, double held, double away);

}  // namespace rankscope::scaling
