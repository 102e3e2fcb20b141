// Counts a chain's transitions and holding times.
#include "engine/sequences/chain.hpp"

#include <cmath>
#include <unordered_map>

namespace rankscope::sequences {
namespace {

/// Welford's sums, which stay exact for constant holding times.
struct HoldingMoments {
  int64_t count = 0;
  double mean = 0, squares = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / static_cast<double>(++count);
    squares += step * (value - mean);
  }
};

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
  std::vector<HoldingMoments> moments(chain.nodes.size());
  std::vector<std::unordered_map<uint32_t, int64_t>> counts(chain.nodes.size());
  for (size_t run = 0; run < runs.size(); ++run)
    for (const Sequence& sequence : runs[run]->entities)
      for (size_t index = 0; index < sequence.visits.size(); ++index) {
        if (!sequence.visits[index].state.exists()) continue;
        const uint32_t node = joined.of_run[run][sequence.visits[index].state];
        const double held = seconds(sequence.holding(index));
        ++chain.nodes[node].visits;
        chain.nodes[node].seconds += held;
        if (is_whole(sequence, index)) moments[node].add(held);
        if (index + 1 < sequence.visits.size() && sequence.visits[index + 1].state.exists())
          ++counts[node][joined.of_run[run][sequence.visits[index + 1].state]];
      }
  for (size_t at = 0; at < chain.nodes.size(); ++at) {
    Chain::Node& node = chain.nodes[at];
    const auto [whole, mean, squares] = moments[at];
    node.state = std::move(joined.states[at]);
    node.whole_visits = whole;
    node.mean_holding = whole > 0 ? mean : node.seconds / static_cast<double>(node.visits);
    node.holding_deviation = whole > 1 ? std::sqrt(squares / static_cast<double>(whole - 1)) : 0;
    node.edges.reserve(counts[at].size());
    for (const auto& [to, count] : counts[at]) node.edges.push_back({to, count});
    weigh_edges(node.edges);
  }
  return chain;
}

}  // namespace rankscope::sequences
