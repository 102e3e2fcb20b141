// The methods that run in this process. They take a problem that has been checked: there are elements, costs
// are finite and not negative, and current parts are in range.
#pragma once

#include "features/mesh/balancers/balancer.hpp"

namespace rankscope::balancers {

/// Pins mean nothing until elements have parts.
inline bool has_pins(const Problem& problem) {
  return !problem.current.empty() && !problem.graph.is_pinned.empty();
}

inline bool is_pinned(const Problem& problem, size_t element) {
  return has_pins(problem) && problem.graph.is_pinned[element] != 0;
}

/// Gives each element, longest first, to the part that would finish it soonest. It looks at no edges.
std::vector<int32_t> greedy(const Problem& problem);

/// Moves elements across the boundaries between parts, and among all parts where no boundaries join them.
/// Without current parts it starts from blocks in the order of ids.
std::vector<int32_t> diffusion(const Problem& problem);

}  // namespace rankscope::balancers
