// Finds a chain's closed classes and their periods.
#include <numeric>

#include "engine/sequences/chain.hpp"

namespace rankscope::sequences {
namespace {

struct Components {
  std::vector<std::vector<uint32_t>> members;  ///< each after all that it leads to
  std::vector<uint32_t> of_node;
  std::vector<int64_t> depth;  ///< of each node in the search tree
};

/// Tarjan's algorithm, with its own stack since a path may hold every state.
Components strong_components(const Chain& chain) {
  constexpr uint32_t none = UINT32_MAX;
  const size_t size = chain.nodes.size();
  Components found{{}, std::vector<uint32_t>(size, none), std::vector<int64_t>(size)};
  std::vector<uint32_t> order(size, none), lowest(size), open, path;
  std::vector<size_t> next_edge(size);
  uint32_t entered = 0;
  const auto enter = [&](uint32_t node) {
    order[node] = lowest[node] = entered++;
    found.depth[node] = std::ssize(path);
    open.push_back(node);
    path.push_back(node);
  };
  const auto leave = [&](uint32_t node) {
    path.pop_back();
    if (!path.empty()) lowest[path.back()] = std::min(lowest[path.back()], lowest[node]);
    if (lowest[node] != order[node]) return;
    auto& members = found.members.emplace_back();
    for (; found.of_node[node] == none; open.pop_back()) {
      members.push_back(open.back());
      found.of_node[open.back()] = static_cast<uint32_t>(found.members.size() - 1);
    }
    std::ranges::sort(members);
  };
  for (uint32_t root = 0; root < size; ++root) {
    if (order[root] == none) enter(root);
    while (!path.empty()) {
      const uint32_t node = path.back();
      if (next_edge[node] == chain.nodes[node].edges.size()) {
        leave(node);
        continue;
      }
      const Chain::Edge& edge = chain.nodes[node].edges[next_edge[node]++];
      if (edge.probability <= 0) continue;
      if (order[edge.to] == none)
        enter(edge.to);
      else if (found.of_node[edge.to] == none)
        lowest[node] = std::min(lowest[node], order[edge.to]);
    }
  }
  return found;
}

std::vector<bool> components_entered(const Chain& chain, const Components& components) {
  std::vector<bool> entered(components.members.size());
  for (size_t node = 0; node < chain.nodes.size(); ++node)
    for (const Chain::Edge& edge : chain.nodes[node].edges)
      if (edge.probability > 0 && components.of_node[edge.to] != components.of_node[node])
        entered[components.of_node[edge.to]] = true;
  return entered;
}

}  // namespace

Classes find_classes(const Chain& chain) {
  const Components components = strong_components(chain);
  const std::vector<bool> entered = components_entered(chain, components);
  double all_seconds = 0;
  for (const Chain::Node& node : chain.nodes) all_seconds += node.seconds;
  Classes classes;
  std::vector<bool> ends(components.members.size());
  for (size_t at = 0; at < components.members.size(); ++at) {
    const std::vector<uint32_t>& members = components.members[at];
    bool has_exit = false, goes_on = false;
    int64_t period = 0;  // stays 0 without a cycle
    double spent = 0;
    for (const uint32_t node : members) {
      spent += chain.nodes[node].seconds;
      for (const Chain::Edge& edge : chain.nodes[node].edges) {
        if (edge.probability <= 0) continue;
        const uint32_t other = components.of_node[edge.to];
        if (other == at) period = std::gcd(period, components.depth[node] + 1 - components.depth[edge.to]);
        has_exit |= other != at;
        goes_on |= other != at && !ends[other];
      }
    }
    if (goes_on) continue;
    ends[at] = (has_exit && period == 0) || (entered[at] && spent < 0.01 * all_seconds);
    if (ends[at])
      classes.endings.insert(classes.endings.end(), members.begin(), members.end());
    else
      classes.closed.push_back({members, std::max<int64_t>(period, 1)});
  }
  return classes;
}

}  // namespace rankscope::sequences
