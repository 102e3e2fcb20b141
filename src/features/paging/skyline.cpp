#include "features/paging/skyline.hpp"

#include <cmath>

namespace rankscope::paging {
namespace {

/// The times of the readings, moved apart where a flush follows a beat so closely that a rate would be noise.
std::vector<Time> stretch_edges(const Usage& usage, Interval span) {
  std::vector<Time> times;
  std::ranges::merge(usage.minor.times(), usage.major.times(), std::back_inserter(times));
  span.begin = std::max(span.begin, times.front());
  std::erase_if(times, [&](Time time) { return time <= span.begin || time >= span.end; });
  times.push_back(span.end);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  std::vector<Time> edges{span.begin};
  for (const Time time : times) {
    if (edges.size() > 1 && time - edges.back() < shortest_stretch) {
      edges.pop_back();
      if (time - edges.back() > 10 * shortest_stretch) edges.push_back(time - shortest_stretch);
    }
    edges.push_back(time);
  }
  return edges;
}

/// The value that `value(stretch)` stays within for that share of the time.
template <class Value>
double quantile_over_time(std::vector<Stretch> stretches, double share, const Value& value) {
  std::ranges::sort(stretches, {}, value);
  double left = 0;
  for (const Stretch& stretch : stretches) left += stretch.seconds * share;
  for (const Stretch& stretch : stretches) {
    left -= stretch.seconds;
    if (left <= 0) return value(stretch);
  }
  return 0;
}

constexpr double lowest_peak_rate = 100;

double rate_of(const Stretch& stretch) { return stretch.rate(); }

/// Without those far above the quietest fifth of the time. Bursts that fill half of a run would be its
/// median.
std::vector<Stretch> calm_stretches(std::vector<Stretch> stretches) {
  const double highest = 10 * quantile_over_time(stretches, 0.2, rate_of) + lowest_peak_rate;
  std::erase_if(stretches, [&](const Stretch& stretch) { return stretch.rate() > highest; });
  return stretches;
}

double peak_threshold(const std::vector<Stretch>& calm, double background) {
  constexpr double deviations = 6;
  const double scatter = quantile_over_time(
      calm, 0.5, [&](const Stretch& stretch) { return std::abs(stretch.rate() - background); });
  return background + std::max({background, deviations * scatter, lowest_peak_rate});
}

std::vector<Stretch> peaks_above(const std::vector<Stretch>& stretches, double background, double threshold) {
  constexpr double fewest_faults = 100;
  constexpr Time longest_dip = 3 * shortest_stretch;  // as when the rank loses its core
  std::vector<Stretch> peaks;
  Stretch open;  // from the last peak's beginning
  for (const Stretch& stretch : stretches) {
    const bool is_high = stretch.rate() > threshold;
    if (is_high && (peaks.empty() || stretch.interval.begin - peaks.back().interval.end > longest_dip))
      open = peaks.emplace_back(Stretch{.interval = stretch.interval});
    open = {{open.interval.begin, stretch.interval.end},
            open.faults + stretch.faults,
            open.seconds + stretch.seconds};
    if (is_high) peaks.back() = open;
  }
  std::erase_if(peaks,
                [&](const Stretch& peak) { return peak.faults - background * peak.seconds < fewest_faults; });
  return peaks;
}

}  // namespace

bool Skyline::peaks_within(Interval interval) const {
  const auto peak = std::ranges::upper_bound(peaks, interval.begin, {},
                                             [](const Stretch& stretch) { return stretch.interval.end; });
  return peak != peaks.end() && peak->interval.begin < interval.end;
}

Skyline skyline_of(Usage usage, Interval span) {
  Skyline skyline{.usage = std::move(usage)};
  if (skyline.usage.minor.empty()) return skyline;
  const std::vector<Time> edges = stretch_edges(skyline.usage, span);
  for (size_t i = 1; i < edges.size(); ++i) {
    const Interval interval{edges[i - 1], edges[i]};
    if (const double selected = skyline.usage.selected_seconds(interval); selected > 0)
      skyline.stretches.push_back({interval, skyline.usage.faults(interval), selected});
  }
  const std::vector<Stretch> calm = calm_stretches(skyline.stretches);
  skyline.background = quantile_over_time(calm, 0.5, rate_of);
  skyline.peaks =
      peaks_above(skyline.stretches, skyline.background, peak_threshold(calm, skyline.background));
  return skyline;
}

}  // namespace rankscope::paging
