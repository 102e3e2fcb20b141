#include "features/states/model/intervals.hpp"

#include <cmath>
#include <numeric>

#include "base/statistics.hpp"
#include "features/states/model/ratio.hpp"

namespace rankscope::model {
namespace {

/// Wilson's interval, for as many independent trials as would vary as much as the batches do.
Bounds wilson_bounds(const Ratio& ratio, double trials) {
  constexpr double z = 1.96;
  const double p = ratio.value;
  const double n = ratio.variance > 0 ? std::min(trials, p * (1 - p) / ratio.variance) : trials;
  const double centre = p + z * z / (2 * n);
  const double half = z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n));
  const double scale = 1 + z * z / n;
  return {std::clamp((centre - half) / scale, 0.0, p), std::clamp((centre + half) / scale, p, 1.0)};
}

}  // namespace

std::vector<Bounds> share_bounds(std::span<const Batch> batches, const Chain& chain) {
  const std::vector<double> shares = long_run_shares(chain);
  std::vector<double> parts(batches.size()), wholes(batches.size());
  for (size_t batch = 0; batch < batches.size(); ++batch)
    for (size_t node = 0; node < shares.size(); ++node)
      if (shares[node] > 0) wholes[batch] += batches[batch].seconds[node];
  std::vector<Bounds> bounds(shares.size());
  for (size_t node = 0; node < shares.size(); ++node) {
    for (size_t batch = 0; batch < batches.size(); ++batch)
      parts[batch] = shares[node] > 0 ? batches[batch].seconds[node] : 0;
    const Ratio seen = estimate_ratio(parts, wholes);
    if (seen.freedom < 1) continue;
    // Batches that are short for the chain's memory resemble their neighbours, and so say less.
    const double likeness = std::clamp(seen.correlation, 0.0, 0.8);
    const double half =
        student_quantile(0.975, seen.freedom) * std::sqrt(seen.variance * (1 + likeness) / (1 - likeness));
    bounds[node] = {std::max(0.0, std::min(shares[node], seen.value) - half),
                    std::min(1.0, std::max(shares[node], seen.value) + half)};
  }
  return bounds;
}

std::vector<std::vector<Bounds>> edge_bounds(std::span<const Batch> batches, const Chain& chain) {
  std::vector<std::vector<Bounds>> bounds(chain.nodes.size());
  std::vector<double> parts(batches.size()), wholes(batches.size());
  size_t first = 0;
  for (size_t node = 0; node < chain.nodes.size(); ++node) {
    const size_t count = chain.nodes[node].edges.size();
    for (size_t batch = 0; batch < batches.size(); ++batch) {
      const auto leaving = std::span(batches[batch].transitions).subspan(first, count);
      wholes[batch] = std::reduce(leaving.begin(), leaving.end());
    }
    bounds[node].resize(count);
    for (size_t edge = 0; edge < count; ++edge) {
      for (size_t batch = 0; batch < batches.size(); ++batch)
        parts[batch] = batches[batch].transitions[first + edge];
      bounds[node][edge] =
          wilson_bounds(estimate_ratio(parts, wholes), std::reduce(wholes.begin(), wholes.end()));
    }
    first += count;
  }
  return bounds;
}

}  // namespace rankscope::model
