// The links of a machine while a simulation runs: one out of each rank to its own node, and one into and one
// out of each node, which its ranks share in the order in which they send.
#pragma once

#include "engine/replay/machine.hpp"

namespace rankscope::simulation {

class Links {
 public:
  Links(const Machine& machine, std::vector<int> nodes)
      : machine_(machine), nodes_(std::move(nodes)), rank_free_(nodes_.size()) {
    const size_t count = nodes_.empty() ? 0 : std::ranges::max(nodes_) + size_t{1};
    out_free_.resize(count);
    in_free_.resize(count);
    has_finite_links_ = std::ranges::any_of(machine.between_nodes.pieces,
                                            [](const Costs& costs) { return costs.per_byte > 0; });
  }

  int node_of(int rank) const { return nodes_[rank]; }
  const Network& between(int a, int b) const {
    return nodes_[a] == nodes_[b] ? machine_.within_node : machine_.between_nodes;
  }

  /// Then `carry` must be called in the order of time.
  bool is_shared(int source, int destination) const {
    return has_finite_links_ && nodes_[source] != nodes_[destination];
  }

  /// When a message that is ready at `time` has its links.
  double carry(int source, int destination, double time, double duration) {
    const auto reserve = [&](double& free) {
      time = std::max(time, free);
      free = time + duration;
    };
    if (duration == 0) return time;
    if (nodes_[source] == nodes_[destination]) {
      reserve(rank_free_[source]);
    } else {
      reserve(out_free_[nodes_[source]]);
      reserve(in_free_[nodes_[destination]]);
    }
    return time;
  }

 private:
  const Machine& machine_;
  std::vector<int> nodes_;
  std::vector<double> rank_free_, out_free_, in_free_;
  bool has_finite_links_ = false;
};

}  // namespace rankscope::simulation
