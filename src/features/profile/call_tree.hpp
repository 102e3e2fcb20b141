// One tree of sampled call stacks, calls, regions and time off the core, summed over ranks and threads.
#pragma once

#include "features/common/command.hpp"
#include "features/profile/spread.hpp"

namespace rankscope {

using NodeId = Id<struct NodeTag>;

struct TreeNode {
  NodeId parent;
  size_t depth = 0;
  std::string name;
  LocationId location{0};  ///< where a call was made; in a function on a stack, its costliest line
  bool is_mpi = false;
  bool is_off_cpu = false;  ///< such as "(asleep)"
  uint64_t calls = 0;       ///< 0 for a function on a stack, whose calls nobody counts
  Time total = 0;
  Time self = 0;
  Spread spread;  ///< of `total`
};

/// For each selected rank, its samples' time by their own frame.
using SampledByRank = std::vector<std::map<uint32_t, Time>>;
SampledByRank sampled_by_rank(const Trace& trace, const Selection& selection);

/// Depth first, with the costliest child first.
std::vector<TreeNode> call_tree(const Run& run, const SampledByRank& sampled);

}  // namespace rankscope
