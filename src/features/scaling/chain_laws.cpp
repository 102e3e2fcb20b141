#include "features/scaling/chain_laws.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "features/scaling/study.hpp"

namespace rankscope::scaling {
namespace {

using sequences::Chain;

/// A wait grows in proportion to the entities only at something that they all share, and one among neighbours
/// levels off. So growth as steep as that must be plain in the points: it starts twenty times less likely.
constexpr double cost_of_growing_wait = 3;

const Chain::Node* node_named(const Chain& chain, const std::string& name) {
  const auto found =
      std::ranges::find_if(chain.nodes, [&](const Chain::Node& node) { return node.state.name == name; });
  return found != chain.nodes.end() && found->visits > 0 ? &*found : nullptr;
}

/// The relative variance of a run's mean holding time, as its visits tell; the mean over the runs.
double noise_of_holding(std::span<const ChainSample> samples, const std::string& name) {
  double sum = 0;
  for (const ChainSample& sample : samples)
    if (const Chain::Node* node = node_named(sample.chain, name); node != nullptr && node->mean_holding > 0)
      sum += std::pow(node->holding_deviation / node->mean_holding, 2) / static_cast<double>(node->visits);
  return sum / static_cast<double>(samples.size());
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

/// From a distribution whose two halves reach the ends of the 95% interval: lognormal if it can be.
double draw_from(const Estimate& estimate, std::mt19937_64& random) {
  if (!estimate.low || !estimate.high) return estimate.value;
  const double score = std::normal_distribution()(random) / 1.96;
  const double end = score < 0 ? *estimate.low : *estimate.high;
  if (*estimate.low > 0) return estimate.value * std::pow(end / estimate.value, std::abs(score));
  return std::lerp(estimate.value, end, std::abs(score));
}

Estimate with_spread(double value, std::vector<double> draws) {
  if (draws.empty()) return {value};
  std::ranges::sort(draws);
  const size_t tail = draws.size() / 40;
  return {value, std::min(value, draws[tail]), std::max(value, draws[draws.size() - 1 - tail])};
}

}  // namespace

ChainLaws::ChainLaws(std::span<const ChainSample> samples, std::span<const std::string> useful_states,
                     const std::vector<double>& drifts) {
  std::map<std::string, std::vector<Point>> holdings;
  std::vector<Point> entities;
  for (const ChainSample& sample : samples) {
    add_measurement(entities, sample.at, sample.entities);
    for (const Chain::Node& node : sample.chain.nodes)
      if (node.visits > 0) add_measurement(holdings[node.state.name], sample.at, node.mean_holding);
  }
  entities_ = fit_law(entities, drifts);
  for (const auto& [name, holding] : holdings) {
    State state{.name = name,
                .is_useful = std::ranges::count(useful_states, name) > 0,
                .holdings = holding,
                .holding = fit_law(holding, drifts, {cost_of_growing_wait, noise_of_holding(samples, name)})};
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
        from.transitions.push_back({to, points, fit_law(points, drifts)});
  resource_ = find_resource(samples);
  if (resource_) calibrate_queue(samples, *resource_);
}

void ChainLaws::calibrate_queue(std::span<const ChainSample> samples, const Resource& resource) {
  const auto place_of = [&](const std::string& name) -> size_t {
    return std::ranges::find(states_, name, &State::name) - states_.begin();
  };
  queue_ = place_of(resource.queue);
  longest_holder_ = place_of(std::ranges::max(
      resource.holders, {}, [&](const std::string& name) { return states_[place_of(name)].seconds; }));
  const ChainSample& largest = *std::ranges::max_element(samples, {}, &ChainSample::entities);
  const Chain::Node& queue = *node_named(largest.chain, resource.queue);
  const State& holder = states_[longest_holder_];
  turns_of_holder_ =
      static_cast<double>(node_named(largest.chain, holder.name)->visits) / static_cast<double>(queue.visits);
  most_entities_ = largest.entities;
  const Turn turn = turn_in(chain_with([&](const Fit& fit) { return fit.value(largest.at); }));
  queue_offset_ = queue.mean_holding - queueing_time(most_entities_, resource.capacity, turn.held, turn.away);

  std::vector<Point> others;
  for (const ChainSample& sample : samples)
    if (const auto ratio = others_when_full(sample, resource, holder.name))
      add_measurement(others, sample.at, *ratio);
  if (resource.holders.size() > 1 && others.size() > 2)
    others_when_full_ = fit_law(others, holder.holding.drifts);

  Setting beyond = largest.at;
  for (double& value : beyond) value *= 4;
  if (holder.holding.value(beyond) < 0.95 * holder.holding.value(largest.at)) return;
  shortest_hold_ = INFINITY;
  for (const Point& point : holder.holdings)
    shortest_hold_ = std::min(shortest_hold_, std::ranges::min(point.values));
}

std::optional<double> ChainLaws::limit() const {
  if (!resource_ || shortest_hold_ == 0) return std::nullopt;
  return resource_->capacity / (shortest_hold_ * turns_of_holder_);
}

ChainLaws::Turn ChainLaws::turn_in(const Chain& chain) const {
  const std::vector<double> shares = sequences::long_run_shares(chain);
  const double turns = shares[queue_] / chain.nodes[queue_].mean_holding;
  Turn turn;
  for (size_t index = 0; index < states_.size() && turns > 0 && resource_; ++index)
    if (index != queue_)
      (std::ranges::count(resource_->holders, states_[index].name) > 0 ? turn.held : turn.away) +=
          shares[index] / turns;
  return turn;
}

bool ChainLaws::follows_resource(size_t state) const {
  return resource_ && (state == queue_ || (others_when_full_ && state != longest_holder_ &&
                                           std::ranges::count(resource_->holders, states_[state].name) > 0));
}

/// Holders may hinder each other. The more entities there are, the more it counts how long a turn takes while
/// the resource is full, and not on average.
void ChainLaws::load_holders(Chain& chain, double entities, double others_when_full) const {
  const auto [held, away] = turn_in(chain);
  const double longest = chain.nodes[longest_holder_].mean_holding * turns_of_holder_;
  if (!resource_ || held <= longest) return;
  const double load = std::min(1.0, entities * held / (resource_->capacity * (held + away)));
  const double factor = std::lerp(1.0, longest * std::max(others_when_full, 1e-9) / (held - longest), load);
  for (size_t state = 0; state < states_.size(); ++state)
    if (state != queue_ && follows_resource(state)) chain.nodes[state].mean_holding *= factor;
}

/// A queue bends from nothing to a straight line, which no law foresees from the bend. So beyond the measured
/// entities its time comes from theory, and it is never so short that the resource would be overfull.
void ChainLaws::bound_queue(Chain& chain, const Setting& at, double entities, double doubt) const {
  const auto [held, away] = turn_in(chain);
  if (!resource_ || held <= 0 || away <= 0) return;
  double& queueing = chain.nodes[queue_].mean_holding;
  if (entities > most_entities_ * 1.001) {
    const double last = nearest_point(states_[queue_].holdings, at).mean();
    queueing = queueing_time(entities, resource_->capacity, held, away) + queue_offset_ + doubt * last;
  }
  queueing = std::max({queueing, entities * held / resource_->capacity - held - away, 1e-12});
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
Behaviour<double> ChainLaws::solve(const Setting& at, const Pick& pick, double doubt) const {
  Chain chain = chain_with(pick);
  const double entities = std::max(1.0, entities_.value(at));
  if (resource_) {
    double& hold = chain.nodes[longest_holder_].mean_holding;
    hold = std::max(hold, shortest_hold_);
    const double others = others_when_full_ ? pick(*others_when_full_) : 0;
    if (others_when_full_ && entities > most_entities_ * 1.001) load_holders(chain, entities, others);
    bound_queue(chain, at, entities, doubt);
  }
  Behaviour<double> behaviour{sequences::long_run_shares(chain)};
  for (size_t index = 0; index < states_.size(); ++index) {
    behaviour.holdings.push_back(chain.nodes[index].mean_holding);
    behaviour.throughputs.push_back(entities * behaviour.shares[index] / chain.nodes[index].mean_holding);
    behaviour.efficiency += states_[index].is_useful ? behaviour.shares[index] : 0;
  }
  return behaviour;
}

Behaviour<double> ChainLaws::likeliest(const Setting& at) const {
  return solve(at, [&](const Fit& fit) { return fit.value(at); });
}

Behaviour<Estimate> ChainLaws::predict(const Setting& at) const {
  constexpr size_t draw_count = 400;
  std::map<const Fit*, Estimate> estimates;
  const Behaviour<double> likeliest =
      solve(at, [&](const Fit& fit) { return (estimates[&fit] = fit.estimate(at)).value; });

  std::vector<Behaviour<double>> draws(entities_.estimate(at).low ? draw_count : 0);
  std::mt19937_64 random(
      draw_count);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same runs give the same answer
  for (Behaviour<double>& draw : draws) {
    const double doubt = std::normal_distribution(0.0, 0.25)(random);  // of the queue's offset
    draw = solve(at, [&](const Fit& fit) { return draw_from(estimates[&fit], random); }, doubt);
  }

  const auto estimate = [&](const auto& quantity) {
    std::vector<double> values(draws.size());
    std::ranges::transform(draws, values.begin(), quantity);
    return with_spread(quantity(likeliest), std::move(values));
  };
  Behaviour<Estimate> prediction{.efficiency = estimate([](const auto& one) { return one.efficiency; })};
  for (size_t index = 0; index < states_.size(); ++index) {
    prediction.shares.push_back(estimate([&](const auto& one) { return one.shares[index]; }));
    prediction.holdings.push_back(estimate([&](const auto& one) { return one.holdings[index]; }));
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
