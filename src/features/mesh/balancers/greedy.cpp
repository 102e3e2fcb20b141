// Longest processing time first, for processors of unequal speed.
#include <algorithm>
#include <map>
#include <queue>

#include "features/mesh/balancers/methods.hpp"

namespace rankscope::balancers {

std::vector<int32_t> greedy(const Problem& problem) {
  std::vector<int32_t> parts(problem.costs.size());
  std::vector<double> pinned_loads(problem.shares.size());
  std::vector<std::pair<float, int32_t>> longest_first;
  for (size_t element = 0; element < parts.size(); ++element) {
    const float cost = problem.costs[element];
    if (is_pinned(problem, element) || (cost == 0 && !problem.current.empty())) {
      parts[element] = problem.current[element];
      pinned_loads[parts[element]] += cost;
    } else {
      longest_first.emplace_back(-cost, element);
    }
  }
  std::ranges::sort(longest_first);

  // Among parts of one share only the lightest can be the best.
  using LoadedPart = std::pair<double, int32_t>;
  std::map<double, std::priority_queue<LoadedPart, std::vector<LoadedPart>, std::greater<>>> by_share;
  for (size_t part = 0; part < problem.shares.size(); ++part)
    if (problem.shares[part] > 0) by_share[problem.shares[part]].emplace(pinned_loads[part], part);

  for (const auto& entry : longest_first) {
    const double cost = -entry.first;
    const auto finish = [&](const auto& group) { return (group.second.top().first + cost) / group.first; };
    auto& lightest = std::ranges::min_element(by_share, {}, finish)->second;
    const auto [load, part] = lightest.top();
    lightest.pop();
    lightest.emplace(load + cost, part);
    parts[entry.second] = part;
  }
  return parts;
}

}  // namespace rankscope::balancers
