// Finds a chain's closed classes and their periods.
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>

#include "engine/sequences/chain.hpp"

namespace rankscope::sequences {
namespace {

struct Components {
  std::vector<std::vector<uint32_t>> members;  ///< each after all that it leads to
  std::vector<uint32_t> of_node;
  std::vector<int64_t> depth;  ///< of each node in the search tree
};

Components components_of(const Chain& chain) {
  const size_t size = chain.nodes.size();
  std::vector<std::pair<size_t, size_t>> steps;
  for (size_t node = 0; node < size; ++node)
    for (const Chain::Edge& edge : chain.nodes[node].edges)
      if (edge.probability > 0) steps.emplace_back(node, edge.to);
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_sorted, steps.begin(), steps.end(), size);
  Components found{{}, std::vector<uint32_t>(size), std::vector<int64_t>(size)};
  const auto by_node = [&](auto& values) {
    return boost::make_iterator_property_map(values.begin(), get(boost::vertex_index, graph));
  };
  // Boost's search keeps its own stack, so a path may hold every state.
  found.members.resize(boost::strong_components(graph, by_node(found.of_node)));
  for (uint32_t node = 0; node < size; ++node) found.members[found.of_node[node]].push_back(node);
  boost::depth_first_search(graph, boost::visitor(boost::make_dfs_visitor(boost::record_distances(
                                       by_node(found.depth), boost::on_tree_edge()))));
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
  const Components components = components_of(chain);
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
