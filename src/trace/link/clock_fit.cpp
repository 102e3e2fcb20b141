#include "trace/link/clock_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "base/statistics.hpp"

namespace rankscope {
namespace {

constexpr size_t slice_count = 64;
constexpr double largest_drift = 2e-3;  // quartz is within 1e-4, and NTP slews by 5e-4
constexpr double narrow = 100e3;        // bounds this close are latencies, and about equal both ways
constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

ClockEvidence::ClockEvidence(Time begin, Time end) : begin_(begin), end_(end) {}

std::optional<ClockEvidence::Point>& ClockEvidence::slice(Slices& slices, Time time) const {
  slices.resize(slice_count);
  const double place = static_cast<double>(time - begin_) / static_cast<double>(end_ - begin_ + 1);
  return slices[static_cast<size_t>(std::clamp(place * slice_count, 0.0, slice_count - 1.0))];
}

void ClockEvidence::at_least(Time time, Time correction) {
  if (auto& kept = slice(lower_, time);
      !kept || std::tie(correction, kept->time) > std::tie(kept->correction, time))
    kept = {time, correction};
}

void ClockEvidence::at_most(Time time, Time correction) {
  if (auto& kept = slice(upper_, time);
      !kept || std::tie(correction, time) < std::tie(kept->correction, kept->time))
    kept = {time, correction};
}

void ClockEvidence::probably(Time time, Time correction) {
  if (auto& kept = slice(likely_, time);
      !kept || std::tie(time, correction) > std::tie(kept->time, kept->correction))
    kept = {time, correction};
}

void ClockEvidence::add(const ClockEvidence& other) {
  const auto add_all = [&](const Slices& slices, void (ClockEvidence::*add_one)(Time, Time)) {
    for (const auto& point : slices)
      if (point) (this->*add_one)(point->time, point->correction);
  };
  add_all(other.lower_, &ClockEvidence::at_least);
  add_all(other.upper_, &ClockEvidence::at_most);
  add_all(other.likely_, &ClockEvidence::probably);
}

ClockEvidence::Bounds ClockEvidence::offsets_for(double drift) const {
  const auto offset = [&](const Point& point) {
    return static_cast<double>(point.correction) - drift * point.time;
  };
  Bounds bounds{-infinity, infinity};
  for (const auto& point : lower_)
    if (point) bounds.low = std::max(bounds.low, offset(*point));
  for (const auto& point : upper_)
    if (point) bounds.high = std::min(bounds.high, offset(*point));
  return bounds;
}

/// The drift that leaves the widest corridor between the bounds, drawn towards zero where the evidence
/// cannot tell: the smallest one that leaves most of that width.
double ClockEvidence::choose_drift() const {
  if (lower_.empty() || upper_.empty()) return 0;
  const auto width = [&](double drift) {
    const Bounds bounds = offsets_for(drift);
    return bounds.high - bounds.low;
  };
  constexpr int steps = 60;
  double low = -largest_drift;
  double best = largest_drift;
  for (int step = 0; step < steps; ++step) {  // the width is concave in the drift
    const double third = (best - low) / 3;
    if (width(low + third) < width(best - third))
      low += third;
    else
      best -= third;
  }
  // If the corridor only widens up to the limit, nothing bounds the drift, and any that fits will do.
  const bool unbounded = std::abs(best) > 0.99 * largest_drift;
  const double enough = unbounded ? std::min(0.0, width(best)) : width(best) - std::abs(width(best)) / 4;
  double too_small = 0;
  if (width(too_small) >= enough) return 0;
  for (int step = 0; step < steps; ++step) {
    const double middle = (too_small + best) / 2;
    (width(middle) >= enough ? best : too_small) = middle;
  }
  return best;
}

/// How far any other line that fits the bounds strays from the chosen one, while both sides bound it.
double ClockEvidence::largest_error(ClockLine chosen) const {
  const auto is_set = [](const auto& point) { return point.has_value(); };
  const auto first = [&](const Slices& slices) { return (*std::ranges::find_if(slices, is_set))->time; };
  const auto last = [&](const Slices& slices) {
    return (*std::find_if(slices.rbegin(), slices.rend(), is_set))->time;
  };
  const std::array ends = {std::max(first(lower_), first(upper_)), std::min(last(lower_), last(upper_))};
  double error = 0;
  const auto consider = [&](double drift) {
    const auto [low, high] = offsets_for(drift);
    if (low > high && drift != chosen.drift) return false;
    for (const Time time : ends)
      for (const double offset : {low, high})
        error = std::max(error, std::abs(ClockLine{offset, drift}.at(time) - chosen.at(time)));
    return true;
  };
  consider(chosen.drift);
  for (double too_far : {-largest_drift, largest_drift}) {
    double fits = chosen.drift;
    for (int step = 0; step < 40; ++step) {
      const double middle = (fits + too_far) / 2;
      (consider(middle) ? fits : too_far) = middle;
    }
  }
  return error;
}

ClockFit ClockEvidence::fit() const {
  const double drift = choose_drift();
  const auto [low, high] = offsets_for(drift);
  double offset = (low + high) / 2;
  if (high - low > narrow) {
    std::vector<double> guesses;
    for (const auto& point : likely_)
      if (point) guesses.push_back(static_cast<double>(point->correction) - drift * point->time);
    offset = std::clamp(guesses.empty() ? 0 : quantile(guesses, 0.5, std::greater()), low, high);
  }
  if (lower_.empty() || upper_.empty()) return {{offset, drift}, std::nullopt};
  return {{offset, drift}, largest_error({offset, drift})};
}

}  // namespace rankscope
