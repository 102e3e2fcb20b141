// Counts a chain's transitions and holding times.
#include "engine/sequences/chain.hpp"

#include <unordered_map>

#include "engine/sequences/holding_times.hpp"

namespace rankscope::sequences {
namespace {

std::vector<bool> states_visited(const Sequences& run) {
  std::vector<bool> visited(run.states.size());
  for (const Sequence& sequence : run.entities)
    for (const Visit& visit : sequence.visits)
      if (visit.state.exists()) visited[visit.state] = true;
  return visited;
}

}  // namespace

JoinedStates join_states(std::span<const Sequences* const> runs) {
  JoinedStates joined;
  std::unordered_map<std::string_view, uint32_t> places;
  for (const Sequences* run : runs) {
    const std::vector<bool> visited = states_visited(*run);
    auto& of_run = joined.of_run.emplace_back(run->states.size(), StateId::none);
    for (size_t state = 0; state < visited.size(); ++state) {
      if (!visited[state]) continue;
      const auto [place, is_new] = places.try_emplace(run->states[state].name, joined.states.size());
      if (is_new) joined.states.push_back(run->states[state]);
      of_run[state] = place->second;
    }
  }
  return joined;
}

void weigh_edges(std::vector<Chain::Edge>& edges) {
  std::ranges::sort(edges, {}, &Chain::Edge::to);
  double total = 0;
  for (const Chain::Edge& edge : edges) total += static_cast<double>(edge.count);
  for (Chain::Edge& edge : edges) edge.probability = static_cast<double>(edge.count) / total;
}

Chain fit_chain(std::span<const Sequences* const> runs) {
  JoinedStates joined = join_states(runs);
  Chain chain;
  chain.nodes.resize(joined.states.size());
  std::vector<NumberedSequences> numbered(runs.size());
  for (size_t run = 0; run < runs.size(); ++run) numbered[run] = {runs[run]->entities, joined.of_run[run]};
  const std::vector<HoldingTime> holdings = estimate_holding_times(numbered, chain.nodes.size());
  std::vector<std::unordered_map<uint32_t, int64_t>> counts(chain.nodes.size());
  for (size_t run = 0; run < runs.size(); ++run)
    for (const Sequence& sequence : runs[run]->entities)
      for (size_t index = 0; index < sequence.visits.size(); ++index) {
        if (!sequence.visits[index].state.exists()) continue;
        const uint32_t node = joined.of_run[run][sequence.visits[index].state];
        ++chain.nodes[node].visits;
        chain.nodes[node].seconds += seconds(sequence.holding(index));
        if (has_exit(sequence, index)) ++counts[node][joined.of_run[run][sequence.visits[index + 1].state]];
      }
  for (size_t at = 0; at < chain.nodes.size(); ++at) {
    Chain::Node& node = chain.nodes[at];
    node.state = std::move(joined.states[at]);
    node.mean_holding = holdings[at].mean;
    node.holding_deviation = holdings[at].deviation;
    node.edges.reserve(counts[at].size());
    for (const auto& [to, count] : counts[at]) node.edges.push_back({to, count});
    weigh_edges(node.edges);
  }
  return chain;
}

}  // namespace rankscope::sequences
