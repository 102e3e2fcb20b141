// Scotch's mapping onto a weighted complete graph, and its remapping where elements already have parts.
#include <cstdint>
#include <cstdio>
#include <limits>
// It needs the headers above.
#include <scotch.h>

#include "weights.hpp"

namespace rankscope::plugins {
namespace {

// Scotch multiplies these in 32 bits.
constexpr double scotch_total_cost = 1 << 26;
constexpr double scotch_total_bytes = 1 << 23;
constexpr double scotch_total_share = 1 << 20;
constexpr double scotch_imbalance = 0.03;

template <class Object, int (*Init)(Object*), void (*Exit)(Object*)>
struct ScotchObject : Object {
  ScotchObject() { Init(this); }
  ScotchObject(const ScotchObject&) = delete;
  ScotchObject& operator=(const ScotchObject&) = delete;
  ~ScotchObject() { Exit(this); }
};
using ScotchGraph = ScotchObject<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit>;
using ScotchNumbers = std::vector<SCOTCH_Num>;

/// As indexes of `load.parts`; -1 for a part that has no room.
ScotchNumbers current_indexes(const rankscope_problem& problem, const FreeLoad& load) {
  ScotchNumbers index_of(problem.parts, -1);
  for (size_t index = 0; index < load.parts.size(); ++index)
    index_of[load.parts[index]] = static_cast<SCOTCH_Num>(index);
  ScotchNumbers indexes(problem.elements);
  for (size_t element = 0; element < indexes.size(); ++element)
    indexes[element] = index_of[problem.current[element]];
  return indexes;
}

int map_graph(const rankscope_problem& problem, const FreeLoad& load, SCOTCH_Graph& graph,
              double weight_of_byte, ScotchNumbers& indexes) {
  const auto parts = static_cast<SCOTCH_Num>(load.parts.size());
  ScotchObject<SCOTCH_Arch, SCOTCH_archInit, SCOTCH_archExit> machine;
  ScotchObject<SCOTCH_Strat, SCOTCH_stratInit, SCOTCH_stratExit> strategy;
  const ScotchNumbers shares = scaled_to_integers<SCOTCH_Num>(load.shares, scotch_total_share);
  ScotchNumbers current = problem.current != nullptr ? current_indexes(problem, load) : ScotchNumbers();
  // Scotch 7.0 crashes in remapping an element that has no part.
  const bool remaps = !current.empty() && std::ranges::count(current, -1) == 0;
  const SCOTCH_Num flags = remaps ? SCOTCH_STRATREMAP : SCOTCH_STRATDEFAULT;
  if ((all_equal(shares) ? SCOTCH_archCmplt(&machine, parts)
                         : SCOTCH_archCmpltw(&machine, parts, shares.data())) != 0 ||
      SCOTCH_stratGraphMapBuild(&strategy, flags, parts, scotch_imbalance) != 0)
    return 1;
  if (!remaps) return SCOTCH_graphMap(&graph, &machine, &strategy, indexes.data());
  const ScotchNumbers migration = scaled_to_integers<SCOTCH_Num>(
      std::span(problem.migration_bytes, problem.elements), weight_of_byte / steps_between_partitions);
  return SCOTCH_graphRemap(&graph, &machine, current.data(), 1, migration.data(), &strategy, indexes.data());
}

const char* partition_with_scotch(const rankscope_problem* problem, int32_t* answer) {
  const FreeLoad load = free_load(*problem);
  if (answer_if_trivial(*problem, load, answer)) return nullptr;
  const std::span<const float> edge_bytes = edge_bytes_of(*problem);
  if (edge_bytes.size() > static_cast<size_t>(std::numeric_limits<SCOTCH_Num>::max() / 2))
    return "the mesh has too many edges for this build of Scotch";

  const double bytes = sum_of(edge_bytes) + sum_of(std::span(problem->migration_bytes, problem->elements)) /
                                                steps_between_partitions;
  const double weight_of_byte = bytes > 0 ? scotch_total_bytes / bytes : 0;
  const ScotchNumbers first_edge(problem->first_edge, problem->first_edge + problem->elements + 1);
  ScotchNumbers neighbours(edge_bytes.size() + 1);  // Scotch wants an array even where there are no edges
  std::copy_n(problem->neighbours, edge_bytes.size(), neighbours.begin());
  const ScotchNumbers costs = integer_weights<SCOTCH_Num>(load.costs, scotch_total_cost);
  const ScotchNumbers edge_weights = scaled_to_integers<SCOTCH_Num>(edge_bytes, weight_of_byte);
  ScotchGraph graph;
  if (SCOTCH_graphBuild(&graph, 0, problem->elements, first_edge.data(), nullptr, costs.data(), nullptr,
                        first_edge.back(), neighbours.data(), edge_weights.data()) != 0)
    return "Scotch refused the graph";

  SCOTCH_randomSeed(1);
  SCOTCH_randomReset();
  ScotchNumbers indexes(problem->elements);
#if SCOTCH_VERSION >= 7  // which has threads, and answers that depend on their timing
  ScotchObject<SCOTCH_Context, SCOTCH_contextInit, SCOTCH_contextExit> context;
  ScotchGraph bound;
  if (SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) != 0 ||
      SCOTCH_contextThreadSpawn(&context, 1, nullptr) != 0 ||
      SCOTCH_contextBindGraph(&context, &graph, &bound) != 0)
    return "Scotch could not be set to one thread";
#else
  SCOTCH_Graph& bound = graph;
#endif
  if (map_graph(*problem, load, bound, weight_of_byte, indexes) != 0) return "Scotch could not map the graph";
  load.write_answer(indexes, answer);
  return nullptr;
}

}  // namespace
}  // namespace rankscope::plugins

const rankscope_balancer_interface* rankscope_balancer() {
  static const rankscope_balancer_interface interface{RANKSCOPE_BALANCER_VERSION,
                                                      rankscope::plugins::partition_with_scotch};
  return &interface;
}
