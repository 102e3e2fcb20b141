// Solves a chain's balance equations for its long-run shares.
#include <Eigen/SparseLU>

#include "base/error.hpp"
#include "engine/sequences/chain.hpp"

namespace rankscope::sequences {
namespace {

using StepMatrix = Eigen::SparseMatrix<double>;

/// Column j holds the odds of what follows the class's state j, given that it is in the class.
StepMatrix steps_within(const Chain& chain, const std::vector<uint32_t>& members) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int from = 0; from < std::ssize(members); ++from) {
    const auto& edges = chain.nodes[members[from]].edges;
    double total = 0;
    for (const Chain::Edge& edge : edges)
      if (std::ranges::binary_search(members, edge.to)) total += edge.probability;
    for (const Chain::Edge& edge : edges)
      if (const auto to = std::ranges::equal_range(members, edge.to); !to.empty())
        entries.emplace_back(static_cast<int>(to.begin() - members.begin()), from, edge.probability / total);
  }
  StepMatrix steps(std::ssize(members), std::ssize(members));
  steps.setFromTriplets(entries.begin(), entries.end());
  return steps;
}

/// Each round keeps a part in place, or a periodic chain would never settle.
bool settle_by_iteration(const StepMatrix& steps, Eigen::VectorXd& visits) {
  for (int round = 0; round < 5000; ++round) {
    const Eigen::VectorXd change = steps * visits - visits;
    if (change.lpNorm<1>() < 1e-12) return true;
    visits += 0.8 * change;
  }
  return false;
}

/// The equations fix only ratios, so the state with most visits is pinned to 1.
void settle_by_elimination(const StepMatrix& steps, Eigen::VectorXd& visits) {
  Eigen::Index pinned = 0;
  visits.maxCoeff(&pinned);
  StepMatrix system(steps.rows(), steps.cols());
  system.setIdentity();
  system -= steps;
  system.coeffRef(pinned, pinned) += 1;
  system.makeCompressed();
  const Eigen::SparseLU<StepMatrix> solver(system);
  if (solver.info() != Eigen::Success) throw Error("the chain's probabilities give no long-run shares");
  const Eigen::VectorXd unit = Eigen::VectorXd::Unit(steps.rows(), pinned);
  visits = solver.solve(unit);
}

/// Elimination fills in on large, well-connected chains, which are just those where iteration is quick.
Eigen::VectorXd shares_within(const Chain& chain, const std::vector<uint32_t>& members) {
  const Eigen::Index size = std::ssize(members);
  if (size == 1) return Eigen::VectorXd::Ones(1);
  Eigen::VectorXd visits(size), holding(size);
  for (Eigen::Index at = 0; at < size; ++at) {
    const Chain::Node& node = chain.nodes[members[at]];
    visits[at] = std::max(1.0, static_cast<double>(node.visits));
    holding[at] = node.mean_holding;
  }
  visits /= visits.sum();
  const StepMatrix steps = steps_within(chain, members);
  if (size <= 300 || !settle_by_iteration(steps, visits)) settle_by_elimination(steps, visits);
  Eigen::VectorXd shares = visits.cwiseMax(0.0);
  if (shares.dot(holding) > 0) shares = shares.cwiseProduct(holding);
  return shares / shares.sum();
}

}  // namespace

std::vector<double> long_run_shares(const Chain& chain) {
  std::vector<Classes::Closed> closed = find_classes(chain).closed;
  if (closed.empty())
    for (uint32_t node = 0; node < chain.nodes.size(); ++node) closed.push_back({{node}});
  std::vector<double> weights(closed.size());
  double total = 0;
  for (size_t at = 0; at < closed.size(); ++at) {
    for (const uint32_t node : closed[at].nodes) weights[at] += chain.nodes[node].seconds;
    total += weights[at];
  }
  std::vector<double> shares(chain.nodes.size());
  for (size_t at = 0; at < closed.size(); ++at) {
    const double weight = total > 0 ? weights[at] / total : 1 / static_cast<double>(closed.size());
    const Eigen::VectorXd within = shares_within(chain, closed[at].nodes);
    for (Eigen::Index member = 0; member < within.size(); ++member)
      shares[closed[at].nodes[member]] = weight * within[member];
  }
  return shares;
}

}  // namespace rankscope::sequences
