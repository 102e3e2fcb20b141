// Whether ranks page at the same times, and as hard.
#include "base/parallel.hpp"
#include "features/paging/tables.hpp"

namespace rankscope::paging {
namespace {

using Binned = std::vector<double>;

/// Calls `use(bin, share of that bin)` for each bin that the interval touches.
template <class Use>
void for_each_bin_of(const Bins& bins, Interval interval, const Use& use) {
  const size_t last = bins.index_of(interval.end - 1);
  for (size_t index = bins.index_of(interval.begin); index <= last; ++index)
    if (const Interval bin = bins[index]; bin.length() > 0)
      use(index, seconds(bin.within(interval).length()) / seconds(bin.length()));
}

struct BinnedSkyline {
  Binned rates, peaking;

  explicit BinnedSkyline(const Bins& bins) : rates(bins.count), peaking(bins.count) {}

  void add(const Bins& bins, const Skyline& skyline) {
    for (const Stretch& stretch : skyline.stretches) {
      if (stretch.faults == 0) continue;
      const double rate = stretch.faults / seconds(stretch.interval.length());
      for_each_bin_of(bins, stretch.interval, [&](size_t bin, double share) { rates[bin] += rate * share; });
    }
    for (const Stretch& peak : skyline.peaks)
      for_each_bin_of(bins, peak.interval, [&](size_t bin, double share) { peaking[bin] += share; });
  }
};

/// Pearson's, to two decimals; nothing if there are under three values, or either side is level but for
/// rounding.
std::optional<double> linear_correlation(const Binned& a, const Binned& b) {
  if (a.size() < 3) return std::nullopt;
  const auto count = static_cast<double>(a.size());
  double mean_a = 0, mean_b = 0, both = 0, square_a = 0, square_b = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    mean_a += a[i] / count;
    mean_b += b[i] / count;
  }
  for (size_t i = 0; i < a.size(); ++i) {
    both += (a[i] - mean_a) * (b[i] - mean_b);
    square_a += (a[i] - mean_a) * (a[i] - mean_a);
    square_b += (b[i] - mean_b) * (b[i] - mean_b);
  }
  constexpr double rounding = 1e-12;
  if (square_a <= rounding * (1 + mean_a * mean_a) || square_b <= rounding * (1 + mean_b * mean_b))
    return std::nullopt;
  return static_cast<double>(whole(100 * both / std::sqrt(square_a * square_b))) / 100;
}

double mean_during(const Bins& bins, const Binned& values, Interval interval) {
  double sum = 0, weight = 0;
  for_each_bin_of(bins, interval, [&](size_t bin, double share) {
    sum += values[bin] * share;
    weight += share;
  });
  return weight > 0 ? sum / weight : 0;
}

Row correlation_row(const Bins& bins, const Skyline& skyline, BinnedSkyline others) {
  BinnedSkyline own(bins);
  own.add(bins, skyline);
  for (size_t bin = 0; bin < bins.count; ++bin) {
    others.rates[bin] -= own.rates[bin];
    others.peaking[bin] -= own.peaking[bin];
  }
  Binned heights(skyline.peaks.size()), heights_of_others(skyline.peaks.size());
  for (size_t i = 0; i < heights.size(); ++i) {
    heights[i] = skyline.peaks[i].rate();
    heights_of_others[i] = mean_during(bins, others.rates, skyline.peaks[i].interval);
  }
  return {skyline.usage.rank, skyline.peaks.size(), linear_correlation(own.peaking, others.peaking),
          linear_correlation(heights, heights_of_others), linear_correlation(own.rates, others.rates)};
}

}  // namespace

Table correlations_table(const Study& study) {
  Table table{.name = "correlations",
              .title = "Agreement of each rank with the others (1: alike, 0: unrelated)",
              .fields = {{"rank", Unit::number},
                         {"peaks", Unit::count},
                         {"time_correlation"},
                         {"height_correlation"},
                         {"rate_correlation", Unit::plain, 1}},
              .when_empty = "",
              .rows_in_text = 8};
  if (study.ranks.size() < 2) return table;
  constexpr Time reading_period = 50'000'000;
  const Bins bins{study.span,
                  static_cast<size_t>(std::clamp<Time>(study.span.length() / reading_period, 1, 2048))};
  BinnedSkyline all(bins);
  for (const Skyline& skyline : study.ranks) all.add(bins, skyline);
  table.rows = map_in_parallel(study.ranks.size(),
                               [&](size_t index) { return correlation_row(bins, study.ranks[index], all); });
  return table;
}

}  // namespace rankscope::paging
