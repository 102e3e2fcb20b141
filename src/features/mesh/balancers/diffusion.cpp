// Diffusion. The flow that endless exchanges between neighbouring parts would add up to is the gradient of a
// potential x with L x = excess load, where L is the Laplacian of the part graph. So that is solved for, and
// then each part, from the highest potential down, peels elements off its boundaries.
#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "features/mesh/balancers/methods.hpp"

namespace rankscope::balancers {
namespace {

using PartGraph = std::vector<std::vector<int32_t>>;
using PartValues = std::vector<double>;

constexpr int diffusion_rounds = 4;
constexpr double diffusion_tolerance = 1.01;

double inner_product_of(const PartValues& a, const PartValues& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<int32_t> by_falling_value(const PartValues& values) {
  std::vector<int32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int32_t part) { return values[part]; });
  return order;
}

/// By conjugate gradients. The excess of each connected component must add up to 0.
PartValues flow_potential(const PartGraph& graph, PartValues residual, double precision) {
  PartValues potential(graph.size());
  PartValues direction = residual;
  PartValues image(graph.size());
  double norm = inner_product_of(residual, residual);
  for (size_t step = 0; step < 2 * graph.size() && norm > precision * precision; ++step) {
    for (size_t part = 0; part < graph.size(); ++part) {
      image[part] = 0;
      for (const int32_t other : graph[part]) image[part] += direction[part] - direction[other];
    }
    const double curvature = inner_product_of(direction, image);
    if (curvature <= 0) break;
    for (size_t part = 0; part < graph.size(); ++part) {
      potential[part] += norm / curvature * direction[part];
      residual[part] -= norm / curvature * image[part];
    }
    const double last_norm = std::exchange(norm, inner_product_of(residual, residual));
    for (size_t part = 0; part < graph.size(); ++part)
      direction[part] = residual[part] + norm / last_norm * direction[part];
  }
  return potential;
}

PartGraph connected_parts(const PartGraph& graph) {
  PartGraph components;
  std::vector<bool> seen(graph.size());
  for (size_t first = 0; first < graph.size(); ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    auto& component = components.emplace_back(1, static_cast<int32_t>(first));
    for (size_t next = 0; next < component.size(); ++next)
      for (const int32_t other : graph[component[next]]) {
        if (!seen[other]) component.push_back(other);
        seen[other] = true;
      }
  }
  return components;
}

std::vector<int32_t> blocks_in_order(const Problem& problem) {
  const double total = std::accumulate(problem.costs.begin(), problem.costs.end(), 0.0);
  std::vector<int32_t> parts;
  size_t part = 0;
  double room = problem.shares[0] * total;
  for (const float cost : problem.costs) {
    while (room < cost / 2 && part + 1 < problem.shares.size()) room += problem.shares[++part] * total;
    parts.push_back(static_cast<int32_t>(part));
    room -= cost;
  }
  return parts;
}

class Diffusion {
 public:
  Diffusion(const Problem& problem, std::vector<int32_t> parts)
      : problem_(problem), parts_(std::move(parts)), loads_(problem.shares.size()), visits_(parts_.size()) {
    for (size_t element = 0; element < parts_.size(); ++element)
      loads_[parts_[element]] += problem.costs[element];
    total_ = std::accumulate(loads_.begin(), loads_.end(), 0.0);
  }

  const std::vector<int32_t>& parts() const { return parts_; }

  /// The greatest load, as a multiple of its part's due.
  double overload() const {
    double worst = 0;
    for (size_t part = 0; part < loads_.size(); ++part)
      if (loads_[part] > 0) worst = std::max(worst, loads_[part] / (problem_.shares[part] * total_));
    return worst;
  }

  void run_round() {
    members_.assign(loads_.size(), {});
    for (size_t element = 0; element < parts_.size(); ++element)
      members_[parts_[element]].push_back(static_cast<int32_t>(element));
    const PartGraph graph = part_graph();
    const PartGraph components = connected_parts(graph);
    follow_flow(graph, dues_within(components));
    if (components.size() > 1) level_among_all();
  }

 private:
  std::span<const int32_t> neighbours(int32_t element) const {
    const mesh::Graph& graph = problem_.graph;
    return {graph.neighbours.begin() + graph.first_edge[element],
            graph.neighbours.begin() + graph.first_edge[element + 1]};
  }

  PartGraph part_graph() const {
    PartGraph graph(loads_.size());
    std::vector<int32_t> last_seen_by(loads_.size(), -1);
    for (int32_t part = 0; part < std::ssize(graph); ++part) {
      last_seen_by[part] = part;
      for (const int32_t element : members_[part])
        for (const int32_t other : neighbours(element))
          if (std::exchange(last_seen_by[parts_[other]], part) != part) graph[part].push_back(parts_[other]);
    }
    return graph;
  }

  PartValues dues_within(const PartGraph& components) const {
    PartValues dues = loads_;
    for (const auto& component : components) {
      double load = 0;
      double share = 0;
      for (const int32_t part : component) {
        load += loads_[part];
        share += problem_.shares[part];
      }
      if (share == 0) continue;
      for (const int32_t part : component) dues[part] = load * problem_.shares[part] / share;
    }
    return dues;
  }

  void follow_flow(const PartGraph& graph, const PartValues& dues) {
    PartValues excess(loads_.size());
    std::ranges::transform(loads_, dues, excess.begin(), std::minus{});
    const PartValues potential = flow_potential(graph, excess, 1e-7 * total_);
    for (const int32_t part : by_falling_value(potential)) {
      double outflow = 0;
      for (const int32_t other : graph[part]) outflow += std::max(0.0, potential[part] - potential[other]);
      for (const int32_t other : graph[part]) {
        const double flow = potential[part] - potential[other];
        if (flow <= 0) continue;
        // Sharing out the true excess, not the planned one, keeps rounding from piling up here.
        send(part, other, (loads_[part] - dues[part]) * flow / std::max(flow, outflow));
        outflow -= flow;
      }
    }
  }

  void level_among_all() {
    const auto excess_of = [&](int32_t part) { return loads_[part] - problem_.shares[part] * total_; };
    PartValues excess(loads_.size());
    std::priority_queue<std::pair<double, int32_t>> neediest;
    for (int32_t part = 0; part < std::ssize(loads_); ++part) {
      excess[part] = excess_of(part);
      if (excess[part] < 0) neediest.emplace(-excess[part], part);
    }
    for (const int32_t part : by_falling_value(excess)) {
      // The longest go first, so that few move.
      std::ranges::stable_sort(members_[part], std::greater{}, [&](int32_t e) { return problem_.costs[e]; });
      while (excess_of(part) > 0 && !neediest.empty()) {
        const auto [need, other] = neediest.top();
        if (!send(part, other, std::min(excess_of(part), need)) &&
            !send(part, other, 0.499 * (excess_of(part) + need)))
          break;
        neediest.pop();
        if (excess_of(other) < 0) neediest.emplace(-excess_of(other), other);
      }
    }
  }

  /// Moves about `amount`, layer by layer from the common boundary, and from anywhere once that is used up.
  /// False if no load moved.
  bool send(int32_t from, int32_t to, double amount) {
    if (amount <= 0) return false;
    const double before = loads_[from];
    ++visit_;
    std::vector<int32_t> front;
    const auto reach = [&](int32_t element) {
      if (parts_[element] == from && std::exchange(visits_[element], visit_) != visit_)
        front.push_back(element);
    };
    size_t next = 0;
    const auto advance = [&] {
      for (; next < front.size() && amount > 0; ++next) {
        const int32_t element = front[next];
        const double cost = problem_.costs[element];
        if (cost >= 2 * amount || is_pinned(problem_, element)) continue;
        parts_[element] = to;
        members_[to].push_back(element);
        loads_[from] -= cost;
        loads_[to] += cost;
        amount -= cost;
        std::ranges::for_each(neighbours(element), reach);
      }
    };
    for (const int32_t element : members_[from])
      if (std::ranges::any_of(neighbours(element), [&](int32_t other) { return parts_[other] == to; }))
        reach(element);
    advance();
    // A boundary that is left, but too coarse for the rest, is no reason to make islands.
    const auto is_left = [&](int32_t element) {
      return parts_[element] == from && !is_pinned(problem_, element);
    };
    if (std::ranges::none_of(front, is_left))
      for (const int32_t element : members_[from]) {
        if (amount <= 0) break;
        if (problem_.costs[element] > 0) reach(element);
        advance();
      }
    return loads_[from] < before;
  }

  const Problem& problem_;
  std::vector<int32_t> parts_;
  PartValues loads_;
  double total_ = 0;
  std::vector<std::vector<int32_t>> members_;  ///< with those that have left in this round
  std::vector<uint32_t> visits_;
  uint32_t visit_ = 0;
};

}  // namespace

std::vector<int32_t> diffusion(const Problem& problem) {
  std::vector<int32_t> best(problem.current.begin(), problem.current.end());
  if (best.empty()) best = blocks_in_order(problem);
  Diffusion state(problem, best);
  double least = state.overload();
  for (int round = 0; round < diffusion_rounds && least > diffusion_tolerance; ++round) {
    state.run_round();
    if (state.overload() >= least) continue;
    least = state.overload();
    best = state.parts();
  }
  return best;
}

}  // namespace rankscope::balancers
