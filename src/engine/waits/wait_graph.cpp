#include "engine/waits/wait_graph.hpp"

#include <algorithm>
#include <unordered_set>

namespace rankscope {

WaitGraph::WaitGraph(size_t rank_count) : rank_count_(rank_count), nodes_(rank_count) {}

WaitGraph::Node WaitGraph::add(Needs needs, std::vector<Node> targets) {
  nodes_.push_back({needs, std::move(targets)});
  return nodes_.size() - 1;
}

void WaitGraph::solve() {
  std::vector<std::vector<Node>> waiters(nodes_.size());
  std::vector<size_t> lacking(nodes_.size());
  std::vector<Node> freed;
  for (Node node = 0; node < nodes_.size(); ++node) {
    lacking[node] = nodes_[node].needs == Needs::all ? nodes_[node].targets.size() : 1;
    if (lacking[node] == 0) freed.push_back(node);
    for (const Node target : nodes_[node].targets) waiters[target].push_back(node);
  }
  stuck_.assign(nodes_.size(), true);
  while (!freed.empty()) {
    const Node node = freed.back();
    freed.pop_back();
    stuck_[node] = false;
    for (const Node waiter : waiters[node]) {
      if (lacking[waiter] == 1) freed.push_back(waiter);
      if (lacking[waiter] > 0) --lacking[waiter];
    }
  }
}

std::vector<int> WaitGraph::ranks_behind(std::vector<Node> nodes) const {
  std::vector<int> ranks;
  std::unordered_set<Node> seen;
  for (std::vector<Node> open = std::move(nodes); !open.empty();) {
    const Node next = open.back();
    open.pop_back();
    if (next < rank_count_)
      ranks.push_back(static_cast<int>(next));
    else if (seen.insert(next).second)
      open.insert(open.end(), nodes_[next].targets.begin(), nodes_[next].targets.end());
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

std::vector<int> WaitGraph::core() const {
  // Peel off the stuck nodes that no stuck node waits for.
  std::vector<size_t> waiters(nodes_.size());
  for (Node node = 0; node < nodes_.size(); ++node)
    for (const Node target : nodes_[node].targets) waiters[target] += stuck_[node] ? 1 : 0;
  std::vector<Node> loose;
  for (Node node = 0; node < nodes_.size(); ++node)
    if (stuck_[node] && waiters[node] == 0) loose.push_back(node);
  while (!loose.empty()) {
    const Node node = loose.back();
    loose.pop_back();
    for (const Node target : nodes_[node].targets)
      if (--waiters[target] == 0 && stuck_[target]) loose.push_back(target);
  }
  std::vector<int> ranks;
  for (Node rank = 0; rank < rank_count_; ++rank)
    if (stuck_[rank] && waiters[rank] > 0) ranks.push_back(static_cast<int>(rank));
  return ranks;
}

std::vector<int> WaitGraph::cycle_from(int rank) const {
  std::vector<Node> path;
  std::vector<bool> on_path(nodes_.size());
  auto node = static_cast<Node>(rank);
  for (auto last_rank = node; !on_path[node];) {
    on_path[node] = true;
    path.push_back(node);
    if (node < rank_count_) last_rank = node;
    // A wildcard's targets include the rank that posted it, which is the least telling of them.
    const auto& targets = nodes_[node].targets;
    auto next =
        std::ranges::find_if(targets, [&](Node target) { return stuck_[target] && target != last_rank; });
    if (next == targets.end())
      next = std::ranges::find_if(targets, [&](Node target) { return stuck_[target]; });
    if (next == targets.end()) return {};
    node = *next;
  }
  std::vector<int> cycle;
  for (auto step = std::ranges::find(path, node); step != path.end(); ++step)
    if (*step < rank_count_) cycle.push_back(static_cast<int>(*step));
  // If the path closed at a shared node, the rank that first came to it is in the cycle as well.
  if (node >= rank_count_ && cycle.size() == 1 && cycle.front() != rank) cycle.insert(cycle.begin(), rank);
  return cycle;
}

}  // namespace rankscope
