#include "engine/waits/standstill.hpp"

#include "engine/waits/unmet.hpp"

namespace rankscope {
namespace {

/// A call, or a run of polls, that has lasted this long is not merely under way.
constexpr Time patience = 500'000'000;

WaitGraph::Node node_of(Standstill& all, const Position& position, const Unmet& unmet) {
  using Needs = WaitGraph::Needs;
  const auto& [certain, perhaps, any_will_do] = unmet;
  if (certain.empty() && perhaps.empty()) return all.free;
  // This shows whom a node waits for, without holding it up.
  const auto or_free = [&](std::vector<WaitGraph::Node> targets) {
    targets.push_back(all.free);
    return all.graph.add(Needs::any, std::move(targets));
  };
  const bool polls = position.state == Position::State::polling;
  const bool has_gaps = all.trace.has_gaps && !all.is_in(position, FunctionClass::finalize);
  const bool doubtful = has_gaps || (polls && !position.spins) ||
                        (position.duration < patience && (polls || (certain.empty() && !any_will_do)));
  const WaitGraph::Node node =
      certain.empty() ? all.graph.add(Needs::any, perhaps) : all.graph.add(Needs::all, certain);
  if (!certain.empty() && !perhaps.empty()) all.graph.add_target(node, or_free(perhaps));
  return doubtful ? or_free({node}) : node;
}

}  // namespace

Standstill::Standstill(const Trace& trace)
    : trace(trace),
      positions(find_positions(trace)),
      graph(trace.ranks.size()),
      sequences(collective_sequences(trace)) {
  const std::array finders = {unmet_operations(*this), unmet_epochs(*this)};
  for (size_t index = 0; index < positions.size(); ++index) {
    Unmet unmet;
    if (positions[index].is_in_mpi())
      for (const FindUnmet& find : finders) find(index, unmet);
    nodes.push_back(graph.add(WaitGraph::Needs::all, {node_of(*this, positions[index], unmet)}));
    if (positions[index].may_act) graph.add_target(positions[index].rank, nodes.back());
  }
  for (size_t index = 0; index < positions.size(); ++index) {
    const Position& position = positions[index];
    if (position.state != Position::State::held || position.duration < patience) continue;
    for (const uint32_t thread : trace.ranks[position.rank].threads[position.thread].needs)
      if (const auto other = position_of(position.rank, thread))
        graph.add_target(nodes[index], nodes[*other]);
  }
  // A rank whose main thread has ended goes on through the others.
  for (size_t index = 0; index < positions.size(); ++index)
    if (!positions[index].may_act && !position_of(positions[index].rank, 0))
      graph.add_target(positions[index].rank, nodes[index]);
  for (const Unseen& unseen : trace.unseen)
    if (unseen.kind == "other_threads") with_other_threads = unseen.ranks;
  std::erase_if(with_other_threads, [&](int rank) { return rank < 0 || rank >= std::ssize(trace.ranks); });
  if (!with_other_threads.empty()) unaided.emplace(graph).solve();
  for (const int rank : with_other_threads) graph.add_target(rank, free);
  graph.solve();
}

std::optional<size_t> Standstill::position_of(int rank, uint32_t thread) const {
  const auto key_of = [](const Position& one) {
    return std::pair(one.rank, static_cast<uint32_t>(one.thread));
  };
  const auto found = std::ranges::lower_bound(positions, std::pair(rank, thread), {}, key_of);
  return found != positions.end() && key_of(*found) == std::pair(rank, thread)
             ? std::optional<size_t>(found - positions.begin())
             : std::nullopt;
}

std::vector<int> Standstill::waits_for(size_t position) const {
  std::vector<int> ranks = graph.ranks_behind({nodes[position]});
  if (ranks.size() > 1) std::erase(ranks, positions[position].rank);
  return ranks;
}

bool Standstill::is_in(const Position& position, FunctionClass kind) const {
  return position.state == Position::State::blocked &&
         trace.function_of(trace.ranks[position.rank].calls[position.call].site).kind == kind;
}

}  // namespace rankscope
