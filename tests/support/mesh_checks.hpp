// What a mesh's history promises whatever its bytes are, for tests and the fuzzer.
#pragma once

#include <cmath>
#include <map>

#include "features/mesh/history/writer.hpp"

namespace rankscope::test {

inline bool edges_are_symmetric(const mesh::Graph& graph) {
  std::map<std::pair<int32_t, int32_t>, int64_t> edges;
  for (int32_t from = 0; from < std::ssize(graph.ids); ++from)
    for (int64_t edge = graph.first_edge.at(from); edge < graph.first_edge.at(from + 1); ++edge)
      if (const int32_t to = graph.neighbours.at(edge);
          to == from || !edges.try_emplace({from, to}, edge).second)
        return false;
  return std::ranges::all_of(edges, [&](const auto& edge) {
    const auto back = edges.find({edge.first.second, edge.first.first});
    return back != edges.end() && graph.edge_bytes.at(edge.second) ==
                                      graph.sent_bytes.at(edge.second) + graph.sent_bytes.at(back->second);
  });
}

inline bool step_is_sound(const mesh::Step& step, const std::vector<uint64_t>& old_ids) {
  const mesh::Graph& graph = *step.graph;
  std::vector<double> left(old_ids.size(), 1.001);
  for (const mesh::Inheritance& heir : step.inheritance) {
    // A parent that stays beside its children keeps its own cost too.
    const bool has_stayed = graph.ids.at(heir.element) == old_ids.at(heir.from) && heir.share == 1;
    if (!has_stayed) left[heir.from] -= heir.share;
    if (left[heir.from] < 0) return false;
  }
  for (const std::vector<float>& costs : step.costs)
    if (costs.size() != graph.size() ||
        !std::ranges::all_of(costs, [](float cost) { return cost >= 0 && std::isfinite(cost); }))
      return false;
  return std::ranges::adjacent_find(graph.ids, std::greater_equal()) == graph.ids.end() &&
         step.owners.size() == graph.size() && step.has_moved.size() == graph.size() &&
         graph.levels.size() == graph.size() &&
         graph.centres.size() == (graph.dimensions > 0 ? graph.size() : 0) &&
         (graph.first_corner.empty() || graph.first_corner.size() == graph.size() + 1) &&
         edges_are_symmetric(graph);
}

inline bool mesh_is_sound(const Trace& trace) {
  mesh::History history(trace, "mesh");
  std::vector<uint64_t> old_ids;
  while (const mesh::Step* step = history.next())
    if (!step_is_sound(*step, std::exchange(old_ids, step->graph->ids))) return false;
  return true;
}

}  // namespace rankscope::test
