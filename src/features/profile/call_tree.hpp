// One tree of sampled call stacks, MPI calls and user regions, summed over ranks and threads.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

using NodeId = Id<struct NodeTag>;

struct TreeNode {
  NodeId parent;
  size_t depth = 0;
  std::string name;
  LocationId location{0};  ///< where a call was made; in a function on a stack, its costliest line
  bool is_mpi = false;
  uint64_t calls = 0;  ///< 0 for a function on a stack, whose calls nobody counts
  Time total = 0;
  Time self = 0;
};

/// Depth first, with the costliest child first. `sampled` is by frame.
std::vector<TreeNode> call_tree(const Trace& trace, const Selection& selection,
                                const std::vector<Time>& sampled);

}  // namespace rankscope
