#include "features/mesh/balance/trial.hpp"

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "features/mesh/balance/step_time.hpp"
#include "features/mesh/balancers/protocol.hpp"

namespace rankscope::balance {
namespace {

/// Pieces of the elements' order, each with its share of the cost, as along a space-filling curve.
std::vector<int32_t> cut_into_blocks(std::span<const float> costs, std::span<const double> shares) {
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  const auto weight = [&](size_t element) {
    return total > 0 ? costs[element] / total : 1 / static_cast<double>(costs.size());
  };
  std::vector<int32_t> parts(costs.size());
  int32_t part = 0;
  double before = 0;
  double limit = shares.front();
  for (size_t element = 0; element < costs.size(); ++element) {
    while (before + weight(element) / 2 > limit && part + 1 < std::ssize(shares)) limit += shares[++part];
    parts[element] = part;
    before += weight(element);
  }
  return parts;
}

bool is_own_method(const std::string& method) {
  return method == "recorded" || method == "static" || method == "blocks";
}

}  // namespace

Trial::Trial(Setup setup, simulation::Machine machine, size_t metric)
    : setup_(std::move(setup)), machine_(std::move(machine)), metric_(metric) {
  if (!is_own_method(setup_.method)) balancer_ = balancers::make_balancer(setup_.method);
  setup_.hosts.resize(setup_.parts);
  nodes_ = simulation::place_ranks(machine_, setup_.hosts);
  for (size_t part = 0; part < nodes_.size(); ++part)
    speeds_.push_back(machine_.speed_of(nodes_[part]) *
                      (setup_.speeds.empty() ? 1 : setup_.speeds[part % setup_.speeds.size()]));
  const double total = std::accumulate(speeds_.begin(), speeds_.end(), 0.0);
  for (const double speed : speeds_) shares_.push_back(speed / total);
}

void Trial::advance(const mesh::Step& step, const Surroundings& around) {
  const mesh::Graph& graph = *step.graph;
  std::vector<float> costs = metric_ < step.costs.size() ? step.costs[metric_] : std::vector<float>();
  costs.resize(graph.size());
  moved_.assign(graph.size(), 0);
  StepResult result{.step = step.number};
  if (rows_.empty()) {
    begin(step, costs);
  } else {
    if (graph_.lock() != step.graph) inherit(step);
    ++past_.steps_since;
    if (setup_.method == "recorded") {
      migrate(graph, step.owners, result);
      result.was_balanced = result.migrated > 0;
    } else if (setup_.method != "static" && setup_.policy.is_due(past_)) {
      auto [parts, time] = partition(step, setup_.foresight ? costs : expected_, false);
      result.was_balanced = true;
      result.partitioning = time;
      migrate(graph, std::move(parts), result);
      past_ = {.cost = result.partitioning + result.migration};
    }
  }
  graph_ = step.graph;
  compute(step, costs, around.outside, result);
  communicate(graph, around, result);
  expected_ = std::move(costs);
  rows_.push_back(result);
}

void Trial::begin(const mesh::Step& step, std::span<const float> costs) {
  const std::vector<float> equal(costs.size(), 1);
  const bool keeps_owners = setup_.method == "static" && setup_.parts == setup_.recorded_ranks;
  if (setup_.method == "recorded" || keeps_owners) {
    parts_ = step.owners;
    for (int32_t& part : parts_) part %= setup_.parts;
    return;
  }
  parts_ = cut_into_blocks(equal, shares_);
  pin(step);
  if (setup_.method == "static") return;
  std::tie(parts_, past_.cost) = partition(step, setup_.foresight ? costs : equal, true);
}

void Trial::pin(const mesh::Step& step) {
  for (size_t element = 0; element < step.graph->is_pinned.size(); ++element)
    if (step.graph->is_pinned[element] != 0) parts_[element] = step.owners[element] % setup_.parts;
}

void Trial::inherit(const mesh::Step& step) {
  const mesh::Graph& graph = *step.graph;
  const double total = std::accumulate(expected_.begin(), expected_.end(), 0.0);
  std::vector<float> expected(
      graph.size(),
      expected_.empty() ? 1 : static_cast<float>(total / static_cast<double>(expected_.size())));
  std::vector<int32_t> parts(graph.size(), -1);
  for (auto first = step.inheritance.begin(), end = first; first != step.inheritance.end(); first = end) {
    double sum = 0;
    double shared = 0;
    for (; end != step.inheritance.end() && end->element == first->element; ++end) {
      sum += expected_[end->from];
      shared += double{end->share} * expected_[end->from];
    }
    expected[first->element] =
        static_cast<float>(setup_.splits_costs ? shared : sum / static_cast<double>(end - first));
    parts[first->element] = parts_[first->from];
  }
  // A wholly new element appears where it did in the recording, or else beside a neighbour.
  for (size_t element = 0; element < graph.size(); ++element) {
    if (parts[element] >= 0) continue;
    if (setup_.parts != setup_.recorded_ranks)
      for (int64_t edge = graph.first_edge[element]; edge < graph.first_edge[element + 1]; ++edge)
        parts[element] = std::max(parts[element], parts[graph.neighbours[edge]]);
    if (parts[element] < 0)
      parts[element] = setup_.parts > setup_.recorded_ranks ? static_cast<int32_t>(element % setup_.parts)
                                                            : step.owners[element] % setup_.parts;
  }
  parts_ = std::move(parts);
  expected_ = std::move(expected);
  halo_.reset();
  if (setup_.method != "recorded") pin(step);
}

std::pair<std::vector<int32_t>, double> Trial::partition(const mesh::Step& step, std::span<const float> costs,
                                                         bool is_first) {
  const mesh::Graph& graph = *step.graph;
  if (setup_.parts == 1 || graph.size() == 0) return {parts_, 0};
  const bool has_current = !is_first || !graph.is_pinned.empty();
  const balancers::Problem problem{
      graph, costs, shares_, has_current ? std::span<const int32_t>(parts_) : std::span<const int32_t>(),
      step.number};
  balancers::Answer answer;
  if (balancer_) {
    answer = balancer_->partition(problem);
    if (has_current) balancers::relabel(problem, answer.parts);
  } else {
    const double start = balancers::cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    answer.parts = cut_into_blocks(costs, shares_);
    for (size_t element = 0; element < graph.is_pinned.size(); ++element)
      if (graph.is_pinned[element] != 0) answer.parts[element] = parts_[element];
    answer.seconds = balancers::cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
  }
  constexpr double seconds_of_a_cut = 5e-9;  // for each element
  if (!setup_.measures_partitioner)
    answer.seconds = balancer_ ? balancers::usual_seconds(setup_.method, graph, setup_.parts)
                               : seconds_of_a_cut * static_cast<double>(graph.size());
  partitioner_seconds_ += answer.seconds;
  // The parts share the work at half efficiency, and agree once on each level of a bisection.
  const double levels = std::ceil(std::log2(setup_.parts));
  const double estimate = 2 * answer.seconds / std::accumulate(speeds_.begin(), speeds_.end(), 0.0) +
                          levels * levels * slowest_network().costs(8).one_way(8) / 1e9;
  return {std::move(answer.parts), setup_.partition_time.value_or(estimate)};
}

void Trial::migrate(const mesh::Graph& graph, std::vector<int32_t> parts, StepResult& result) {
  std::unordered_map<uint64_t, double> bytes;
  for (size_t element = 0; element < parts.size(); ++element) {
    parts[element] %= setup_.parts;
    if (parts[element] == parts_[element]) continue;
    moved_[element] = 1;
    ++result.migrated;
    result.migrated_bytes += graph.migration_bytes[element];
    bytes[static_cast<uint64_t>(parts_[element]) << 32 | static_cast<uint32_t>(parts[element])] +=
        graph.migration_bytes[element];
  }
  if (result.migrated == 0) return;
  std::vector<mesh::Traffic> traffic;
  traffic.reserve(bytes.size());
  for (const auto& [pair, sum] : bytes)
    traffic.push_back({static_cast<int32_t>(pair >> 32), static_cast<int32_t>(pair), sum});
  std::ranges::sort(traffic, {},
                    [](const mesh::Traffic& one) { return std::pair(one.source, one.destination); });
  result.migration = time_of_exchange(traffic, machine_, nodes_);
  parts_ = std::move(parts);
  halo_.reset();
}

void Trial::compute(const mesh::Step& step, std::span<const float> costs, double outside,
                    StepResult& result) {
  const mesh::Graph& graph = *step.graph;
  const double each = costs.empty() ? 0 : outside / static_cast<double>(costs.size());
  std::vector<double> loads(setup_.parts);
  std::vector<double> busy(setup_.parts);
  std::vector<double> pinned(setup_.parts);
  double heaviest = 0;
  const size_t timed = setup_.takes_recorded_times ? 0 : metric_;
  for (size_t element = 0; element < costs.size(); ++element) {
    const double time = step.costs[timed][element] * setup_.cost_unit + each;
    loads[parts_[element]] += costs[element];
    busy[parts_[element]] += time;
    heaviest = std::max(heaviest, time);
    if (!graph.is_pinned.empty() && graph.is_pinned[element] != 0) pinned[parts_[element]] += time;
  }
  if (setup_.method == "recorded") {
    mesh::charge_strays(step, metric_, loads);
    mesh::charge_strays(step, timed, busy, setup_.cost_unit);
  }
  const double speed = std::accumulate(speeds_.begin(), speeds_.end(), 0.0);
  const double even = std::accumulate(busy.begin(), busy.end(), 0.0) / speed;
  const double even_load = std::accumulate(loads.begin(), loads.end(), 0.0) / speed;
  result.lower_bound = std::max(even, heaviest / std::ranges::max(speeds_));
  for (size_t part = 0; part < busy.size(); ++part) {
    busy[part] /= speeds_[part];
    loads[part] /= speeds_[part];
    result.lower_bound = std::max(result.lower_bound, pinned[part] / speeds_[part]);
  }
  result.load = std::ranges::max(loads);
  result.imbalance = even_load > 0 ? std::max(0.0, std::ranges::max(loads) / even_load - 1) : 0;
  result.computation = std::ranges::max(busy);

  const double loss = result.computation - result.lower_bound;
  if (past_.steps_since == 0) residue_ = result.was_balanced ? loss : 0;
  residue_ = std::min(residue_, loss);
  past_.loss += loss - residue_;
  past_.imbalance = result.imbalance;
}

void Trial::communicate(const mesh::Graph& graph, const Surroundings& around, StepResult& result) {
  if (!halo_) {
    const mesh::Boundary boundary = mesh::measure_boundary(graph, parts_, setup_.parts);
    halo_ = {boundary.cut, boundary.halo_bytes, time_of_exchange(boundary.traffic, machine_, nodes_)};
  }
  std::tie(result.cut, result.halo_bytes, result.halo) = *halo_;
  result.exchanges = around.exchanges;
  result.halo *= static_cast<double>(around.exchanges);
  result.other = around.time_of_rest(machine_, slowest_network(), setup_.parts, setup_.recorded_ranks);
}

const simulation::Network& Trial::slowest_network() const {
  return nodes_.front() == nodes_.back() ? machine_.within_node : machine_.between_nodes;
}

}  // namespace rankscope::balance
