#include "features/states/model/holding.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/statistics.hpp"
#include "engine/sequences/holding_times.hpp"

namespace rankscope::model {
namespace {

struct Held {
  double time = 0;
  bool is_whole = false;

  auto operator<=>(const Held&) const = default;
};

/// Evenly spaced quantiles of Kaplan and Meier's estimate, as in `estimate_holding_times`. They are as many
/// as a sample without cuts would need to be as sure.
std::vector<double> even_quantiles(std::vector<Held> visits) {
  std::ranges::sort(visits);
  std::vector<std::pair<double, double>> steps;  // a time, and the share of the visits that are no longer
  double alive = 1, squares = 0;
  size_t outlasting = 0;
  for (size_t at = 0; at < visits.size(); ++at) {
    outlasting = visits[at].is_whole ? 0 : outlasting + 1;
    if (outlasting > 0) continue;
    const double weight = alive / static_cast<double>(visits.size() - at);
    squares += weight * weight;
    steps.emplace_back(visits[at].time, 1 - (alive -= weight));
  }
  if (steps.empty()) return {};
  if (outlasting > 0) squares += alive * alive / static_cast<double>(outlasting);
  std::vector<double> times(std::lround(1 / squares));
  auto step = steps.begin();
  for (size_t at = 0; at < times.size(); ++at) {
    const double share = (static_cast<double>(at) + 0.5) / static_cast<double>(times.size());
    while (step != steps.end() && step->second < share) ++step;
    times[at] = step != steps.end() ? step->first : visits.back().time;
    if (step == steps.end() && outlasting >= sequences::fewest_for_a_tail)
      times[at] -= std::log((1 - share) / alive);
  }
  return times;
}

/// For each state, at most a few thousand of its holding times over their mean, evenly drawn and sorted.
std::vector<std::vector<double>> sample_holdings(const Observed& observed, const Chain& chain) {
  constexpr size_t sample_size = 4096;
  std::vector<std::vector<Held>> drawn(chain.nodes.size());
  std::vector<uint64_t> seen(chain.nodes.size());
  std::mt19937_64 random(chain.nodes.size());
  observed.for_each_step([&](const Step& step) {
    const double mean = chain.nodes[step.node].mean_holding;
    if (mean <= 0 || !has_entry(step.sequence, step.index)) return;
    const Held held{seconds(step.sequence.holding(step.index)) / mean, has_exit(step.sequence, step.index)};
    if (++seen[step.node] <= sample_size)
      drawn[step.node].push_back(held);
    else if (const uint64_t place = random() % seen[step.node]; place < sample_size)
      drawn[step.node][place] = held;
  });
  std::vector<std::vector<double>> samples;
  samples.reserve(drawn.size());
  for (std::vector<Held>& visits : drawn) samples.push_back(even_quantiles(std::move(visits)));
  return samples;
}

double holding_cdf(const Holding& holding, double value) {
  if (value <= 0) return 0;
  if (holding.family == Family::exponential) return -std::expm1(-value);
  if (holding.family == Family::gamma) return unit_gamma_cdf(holding.shape, value);
  return std::erfc(-(std::log(value) / holding.shape + holding.shape / 2) / std::numbers::sqrt2) / 2;
}

Holding with_distance(Holding holding, const std::vector<double>& sample) {
  const auto size = static_cast<double>(sample.size());
  double distance = 0, below = 0;
  for (const double value : sample) {
    const double expected = holding_cdf(holding, value);
    distance = std::max({distance, expected - below / size, (below + 1) / size - expected});
    ++below;
  }
  holding.distance = distance;
  return holding;
}

double deviation_of_logs(const std::vector<double>& sample) {
  const auto size = static_cast<double>(sample.size());
  double mean = 0, squares = 0;
  for (const double value : sample) mean += std::log(value) / size;
  for (const double value : sample) squares += std::pow(std::log(value) - mean, 2);
  return std::sqrt(squares / size);
}

Holding empirical_holding(const std::vector<double>& sample) {
  Holding holding{.family = Family::empirical,
                  .slices = std::vector<double>(std::min<size_t>(sample.size(), 64))};
  const size_t count = holding.slices.size();
  for (size_t slice = 0; slice < count; ++slice) {
    const size_t first = slice * sample.size() / count;
    const auto part = std::span(sample).subspan(first, (slice + 1) * sample.size() / count - first);
    holding.slices[slice] = std::reduce(part.begin(), part.end()) / static_cast<double>(part.size());
  }
  // What the sample misses of the mean lies mostly in the tail.
  const double sum = std::reduce(holding.slices.begin(), holding.slices.end());
  if (sum < static_cast<double>(count))
    holding.slices.back() += static_cast<double>(count) - sum;
  else
    for (double& slice : holding.slices) slice *= static_cast<double>(count) / sum;
  return holding;
}

Holding fit_holding(const Chain::Node& node, const std::vector<double>& sample) {
  if (sample.empty() || node.holding_deviation < 0.01 * node.mean_holding) return {};
  const double tolerance = std::max(0.025, 1.36 / std::sqrt(static_cast<double>(sample.size())));
  const double variation = node.holding_deviation / node.mean_holding;
  Holding best = with_distance({Family::exponential}, sample);
  // A small sample is near to anything, so its spread must agree too.
  if (best.distance <= tolerance && std::abs(variation - 1) < 0.25) return best;
  best = with_distance({Family::gamma, 1 / (variation * variation)}, sample);
  if (sample.front() > 0 && sample.front() < sample.back())
    if (Holding other = with_distance({Family::lognormal, deviation_of_logs(sample)}, sample);
        other.distance < best.distance)
      best = std::move(other);
  return best.distance <= tolerance ? best : empirical_holding(sample);
}

}  // namespace

std::vector<Holding> fit_holdings(const Observed& observed, const Chain& chain) {
  const auto samples = sample_holdings(observed, chain);
  std::vector<Holding> holdings(samples.size());
  std::ranges::transform(chain.nodes, samples, holdings.begin(), fit_holding);
  return holdings;
}

double draw_holding(const Holding& holding, std::mt19937_64& random) {
  const double shape = holding.shape;
  switch (holding.family) {
    case Family::exponential:
      return std::exponential_distribution()(random);
    case Family::gamma:
      return std::gamma_distribution(shape, 1 / shape)(random);
    case Family::lognormal:
      return std::lognormal_distribution(-shape * shape / 2, shape)(random);
    case Family::empirical:
      return holding.slices[random() % holding.slices.size()];
    case Family::constant:
      break;
  }
  return 1;
}

}  // namespace rankscope::model
