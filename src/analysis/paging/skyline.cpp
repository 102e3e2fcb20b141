#include "analysis/paging/skyline.hpp"

#include <cmath>

namespace rankscope::paging {
namespace {

/// The times of the readings, moved apart where a flush follows a beat so closely that a rate would be noise.
std::vector<Time> stretch_edges(const Usage& usage, Interval span) {
  constexpr Time shortest = 10'000'000;
  std::vector<Time> times;
  std::ranges::merge(usage.minor.times(), usage.major.times(), std::back_inserter(times));
  span.begin = std::max(span.begin, times.front());
  std::erase_if(times, [&](Time time) { return time <= span.begin || time >= span.end; });
  times.push_back(span.end);
  std::vector<Time> edges{span.begin};
  for (const Time time : times) {
    if (edges.size() > 1 && time - edges.back() < shortest) {
      edges.pop_back();
      if (time - edges.back() > 10 * shortest) edges.push_back(time - shortest);
    }
    edges.push_back(time);
  }
  return edges;
}

/// Of `value(stretch)`, weighted by time.
template <class Value>
double median_over_time(std::vector<Stretch> stretches, const Value& value) {
  std::ranges::sort(stretches, {}, value);
  double left = 0;
  for (const Stretch& stretch : stretches) left += stretch.seconds / 2;
  for (const Stretch& stretch : stretches) {
    left -= stretch.seconds;
    if (left <= 0) return value(stretch);
  }
  return 0;
}

std::vector<Stretch> peaks_above(const std::vector<Stretch>& stretches, double background) {
  constexpr double lowest_rate = 100, fewest_faults = 100, deviations = 6;
  const double scatter = median_over_time(
      stretches, [&](const Stretch& stretch) { return std::abs(stretch.rate() - background); });
  const double threshold = background + std::max({background, deviations * scatter, lowest_rate});
  std::vector<Stretch> peaks;
  for (const Stretch& stretch : stretches) {
    if (stretch.rate() <= threshold) continue;
    if (peaks.empty() || peaks.back().interval.end != stretch.interval.begin)
      peaks.push_back({.interval = stretch.interval});
    peaks.back().interval.end = stretch.interval.end;
    peaks.back().faults += stretch.faults;
    peaks.back().seconds += stretch.seconds;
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
  skyline.background =
      median_over_time(skyline.stretches, [](const Stretch& stretch) { return stretch.rate(); });
  skyline.peaks = peaks_above(skyline.stretches, skyline.background);
  return skyline;
}

}  // namespace rankscope::paging
