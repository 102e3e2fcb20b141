#include "features/scaling/chain_laws.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "features/scaling/study.hpp"

namespace rankscope::scaling {
namespace {

using sequences::Chain;

const Chain::Node* node_named(const Chain& chain, const std::string& name) {
  const auto found =
      std::ranges::find_if(chain.nodes, [&](const Chain::Node& node) { return node.state.name == name; });
  return found != chain.nodes.end() && found->visits > 0 ? &*found : nullptr;
}

double probability_of(const Chain& chain, const Chain::Node& from, const std::string& to) {
  for (const Chain::Edge& edge : from.edges)
    if (chain.nodes[edge.to].state.name == to) return edge.probability;
  return 0;
}

/// A run that never left `from` says nothing of where it leads. None if no run took this transition.
std::vector<Point> probabilities_of(std::span<const ChainSample> samples, const std::string& from,
                                    const std::string& to) {
  std::vector<Point> points;
  bool was_taken = false;
  for (const ChainSample& sample : samples) {
    const Chain::Node* node = node_named(sample.chain, from);
    if (node == nullptr || node->edges.empty()) continue;
    const double probability = probability_of(sample.chain, *node, to);
    add_measurement(points, sample.at, probability);
    was_taken = was_taken || probability > 0;
  }
  return was_taken ? points : std::vector<Point>();
}

/// From a normal distribution whose two halves reach the ends of the 95% interval.
double draw_from(const Estimate& estimate, std::mt19937_64& random) {
  if (!estimate.low || !estimate.high) return estimate.value;
  const double score = std::normal_distribution()(random) / 1.96;
  return estimate.value +
         score * (score < 0 ? estimate.value - *estimate.low : *estimate.high - estimate.value);
}

Estimate with_spread(double value, std::vector<double> draws) {
  if (draws.empty()) return {value};
  std::ranges::sort(draws);
  const size_t tail = draws.size() / 40;
  return {value, std::min(value, draws[tail]), std::max(value, draws[draws.size() - 1 - tail])};
}

}  // namespace

ChainLaws::ChainLaws(std::span<const ChainSample> samples, std::span<const std::string> useful_states) {
  std::map<std::string, std::vector<Point>> holdings;
  std::vector<Point> entities;
  for (const ChainSample& sample : samples) {
    add_measurement(entities, sample.at, sample.entities);
    for (const Chain::Node& node : sample.chain.nodes)
      if (node.visits > 0) add_measurement(holdings[node.state.name], sample.at, node.mean_holding);
  }
  entities_ = fit_law(entities);
  for (const auto& [name, holding] : holdings) {
    State state{.name = name,
                .is_useful = std::ranges::count(useful_states, name) > 0,
                .holdings = holding,
                .holding = fit_law(holding)};
    for (const ChainSample& sample : samples) {
      const Chain::Node* node = node_named(sample.chain, name);
      state.is_in_every_run = state.is_in_every_run && node != nullptr;
      state.seconds += node != nullptr ? node->seconds : 0;
    }
    states_.push_back(std::move(state));
  }
  for (State& from : states_)
    for (uint32_t to = 0; to < states_.size(); ++to)
      if (const auto points = probabilities_of(samples, from.name, states_[to].name); !points.empty())
        from.transitions.push_back({to, points, fit_law(points)});
}

/// `pick` gives a value for each law. Each state's probabilities are then scaled to add up to 1.
template <class Pick>
Chain ChainLaws::chain_with(const Pick& pick) const {
  constexpr double least = 1e-12;  // keeps the chain in one piece where a law reaches 0
  const auto is_entered = [&](size_t index) {
    return std::ranges::any_of(states_, [&](const State& from) {
      return std::ranges::count(from.transitions, index, &Transition::to) > 0;
    });
  };
  Chain chain;
  chain.nodes.reserve(states_.size());
  for (const State& state : states_) {
    Chain::Node node{
        .visits = 1, .seconds = state.seconds, .mean_holding = std::max(least, pick(state.holding))};
    // With no time of its own, a dead end counts as an ending, and does not take the whole long run.
    if (state.transitions.empty() && is_entered(chain.nodes.size())) node.seconds = 0;
    double total = 0;
    for (const Transition& transition : state.transitions) {
      node.edges.push_back({transition.to, 1, std::clamp(pick(transition.probability), least, 1.0)});
      total += node.edges.back().probability;
    }
    for (Chain::Edge& edge : node.edges) edge.probability /= total;
    chain.nodes.push_back(std::move(node));
  }
  return chain;
}

std::vector<std::string> ChainLaws::endings() const {
  const Chain chain = chain_with([](const Fit&) { return 1.0; });
  const sequences::Classes classes = sequences::find_classes(chain);
  std::vector<std::string> names;
  for (const uint32_t node : classes.endings)
    if (!classes.closed.empty() || chain.nodes[node].edges.empty()) names.push_back(states_[node].name);
  return names;
}

template <class Pick>
Behaviour<double> ChainLaws::solve(const Pick& pick) const {
  const Chain chain = chain_with(pick);
  Behaviour<double> behaviour{sequences::long_run_shares(chain)};
  const double entities = std::max(1.0, pick(entities_));
  for (size_t index = 0; index < states_.size(); ++index) {
    behaviour.throughputs.push_back(entities * behaviour.shares[index] / chain.nodes[index].mean_holding);
    behaviour.efficiency += states_[index].is_useful ? behaviour.shares[index] : 0;
  }
  return behaviour;
}

Behaviour<Estimate> ChainLaws::predict(const Setting& at) const {
  constexpr size_t draw_count = 400;
  std::map<const Fit*, Estimate> estimates;
  const Behaviour<double> likeliest =
      solve([&](const Fit& fit) { return (estimates[&fit] = fit.estimate(at)).value; });

  std::vector<Behaviour<double>> draws(estimates[&entities_].low ? draw_count : 0);
  std::mt19937_64 random(
      draw_count);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same runs give the same answer
  for (Behaviour<double>& draw : draws)
    draw = solve([&](const Fit& fit) { return draw_from(estimates[&fit], random); });

  const auto estimate = [&](const auto& quantity) {
    std::vector<double> values(draws.size());
    std::ranges::transform(draws, values.begin(), quantity);
    return with_spread(quantity(likeliest), std::move(values));
  };
  Behaviour<Estimate> prediction{.efficiency = estimate([](const auto& one) { return one.efficiency; })};
  for (size_t index = 0; index < states_.size(); ++index) {
    prediction.shares.push_back(estimate([&](const auto& one) { return one.shares[index]; }));
    prediction.throughputs.push_back(estimate([&](const auto& one) { return one.throughputs[index]; }));
  }
  return prediction;
}

Behaviour<double> ChainLaws::observed(const ChainSample& sample) const {
  double total = 0;
  for (const Chain::Node& node : sample.chain.nodes) total += node.seconds;
  Behaviour<double> behaviour;
  for (const State& state : states_) {
    const Chain::Node* node = total > 0 ? node_named(sample.chain, state.name) : nullptr;
    behaviour.shares.push_back(node != nullptr ? node->seconds / total : 0);
    behaviour.throughputs.push_back(
        node != nullptr ? sample.entities * static_cast<double>(node->visits) / total : 0);
    behaviour.efficiency += state.is_useful ? behaviour.shares.back() : 0;
  }
  return behaviour;
}

}  // namespace rankscope::scaling
