// The wait-for graph. A node needs all of its targets, or any one of them. Ranks that wait for the same
// collective or wildcard share a node, so the graph stays linear in the number of ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rankscope {

class WaitGraph {
 public:
  using Node = uint32_t;
  enum class Needs : uint8_t { all, any };

  /// Nodes 0 to `rank_count` - 1 are the ranks, each of which can act if any of its targets can.
  explicit WaitGraph(size_t rank_count);

  /// Needing all of nothing, a node is free to go on; needing any of nothing, it never is.
  Node add(Needs needs, std::vector<Node> targets);
  void add_target(Node node, Node target) { nodes_[node].targets.push_back(target); }

  /// Call once the graph is whole.
  void solve();

  /// Will it never go on, whatever the free ranks do?
  bool is_stuck(Node node) const { return stuck_[node]; }

  /// The ranks that any of these nodes waits for directly. Sorted.
  std::vector<int> ranks_behind(std::vector<Node> nodes) const;

  /// The stuck ranks that hold each other up, without those that merely wait for them. Sorted.
  std::vector<int> core() const;

  /// A short cycle of stuck ranks, reached from a rank of the core.
  std::vector<int> cycle_from(int rank) const;

 private:
  struct Entry {
    Needs needs = Needs::any;
    std::vector<Node> targets;
  };

  size_t rank_count_;
  std::vector<Entry> nodes_;
  std::vector<bool> stuck_;
};

}  // namespace rankscope
