// The end of the warm-up, by the marginal standard error rule (MSER) on the states' shares in bins of time.
#include <cmath>
#include <numeric>

#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

using ShareSeries = std::vector<double>;

/// For the states that take most time, their share of the entities' time in each bin.
std::vector<ShareSeries> binned_top_shares(const Sequences& sequences, Time begin, double width,
                                           size_t bins) {
  constexpr size_t most_series = 32;
  const std::vector<Time> times = time_by_state(sequences);
  std::vector<size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t state) { return times[state]; });
  std::vector<ShareSeries> series(std::min(times.size(), most_series), ShareSeries(bins));
  std::vector<ShareSeries*> series_of(times.size());
  for (size_t i = 0; i < series.size(); ++i) series_of[order[i]] = &series[i];

  const double weight = 1 / static_cast<double>(sequences.entities.size());
  for (const Sequence& sequence : sequences.entities) {
    for (size_t i = 0; i < sequence.visits.size(); ++i) {
      const Visit visit = sequence.visits[i];
      if (!visit.state.exists() || series_of[visit.state] == nullptr) continue;
      const double from = static_cast<double>(visit.begin - begin) / width;
      const double to = from + static_cast<double>(sequence.holding(i)) / width;
      for (auto bin = static_cast<size_t>(from); bin < bins && static_cast<double>(bin) < to; ++bin) {
        const auto edge = static_cast<double>(bin);
        (*series_of[visit.state])[bin] += weight * (std::min(to, edge + 1) - std::max(from, edge));
      }
    }
  }
  return series;
}

double mean_share(std::span<const double> shares) {
  return std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
}

double share_covariance(std::span<const double> shares, size_t lag) {
  const double mean = mean_share(shares);
  double sum = 0;
  for (size_t i = lag; i < shares.size(); ++i) sum += (shares[i] - mean) * (shares[i - lag] - mean);
  return sum / static_cast<double>(shares.size());
}

/// The first cut after which the mean shares are known about as well as after any: the very least error lies
/// anywhere in a long flat stretch. Near the end that error is itself only noise.
size_t least_error_cut(const std::vector<ShareSeries>& series, size_t bins) {
  constexpr double slack = 1.1, rounding = 1e-15;
  std::vector<double> errors(bins * 3 / 4 + 1);
  for (size_t cut = 0; cut < errors.size(); ++cut)
    for (const ShareSeries& shares : series)
      errors[cut] += share_covariance(std::span(shares).subspan(cut), 0) / static_cast<double>(bins - cut);
  const double enough = std::ranges::min(errors) * slack + rounding;
  return std::ranges::find_if(errors, [&](double error) { return error <= enough; }) - errors.begin();
}

/// MSER cuts a little even from a steady run, so what it cuts must differ by more than chance.
bool differs_before(std::span<const double> shares, size_t cut) {
  constexpr double standard_errors = 6, least_difference = 0.05;
  const std::span<const double> head = shares.first(cut), tail = shares.subspan(cut);
  const double variance = share_covariance(tail, 0);
  const double correlation = variance > 0 ? std::clamp(share_covariance(tail, 1) / variance, 0.0, 0.95) : 0;
  const double error =
      std::sqrt(variance * (1 + correlation) / (1 - correlation) *
                (1 / static_cast<double>(head.size()) + 1 / static_cast<double>(tail.size())));
  return std::abs(mean_share(head) - mean_share(tail)) > std::max(least_difference, standard_errors * error);
}

}  // namespace

std::optional<Time> suggest_warm_up(const Sequences& sequences) {
  const auto [begin, end] = time_covered(sequences);
  if (begin == end) return std::nullopt;
  size_t longest = 0;
  for (const Sequence& sequence : sequences.entities) longest = std::max(longest, sequence.visits.size());
  const size_t bins = std::clamp<size_t>(longest / 20, 40, 200);
  const double width = static_cast<double>(end - begin) / static_cast<double>(bins);
  const std::vector<ShareSeries> series = binned_top_shares(sequences, begin, width, bins);
  const size_t cut = least_error_cut(series, bins);
  if (cut == 0 || cut > bins / 2) return std::nullopt;
  if (std::ranges::none_of(series, [&](const ShareSeries& shares) { return differs_before(shares, cut); }))
    return std::nullopt;
  return begin + std::llround(static_cast<double>(cut) * width);
}

}  // namespace rankscope::sequences
