// A rank's counter at any moment.
#pragma once

#include <cmath>

#include "trace/model/trace.hpp"

namespace rankscope {

/// It is interpolated linearly between its readings, and stands still outside them. Without any, it is 0.
class Counter {
 public:
  Counter(const Trace& trace, const Rank& rank, std::string_view name) {
    const auto metric = std::ranges::find(trace.metrics, name, &Metric::name) - trace.metrics.begin();
    std::ranges::copy_if(rank.readings, std::back_inserter(readings_),
                         [&](const Reading& reading) { return uint32_t{reading.metric} == metric; });
  }

  const std::vector<Reading>& readings() const { return readings_; }
  double growth(Interval interval) const { return at(interval.end) - at(interval.begin); }

  double at(Time time) const {
    if (readings_.empty()) return 0;
    const auto after = std::ranges::upper_bound(readings_, time, {}, &Reading::time);
    if (after == readings_.begin()) return after->value;
    const Reading& before = after[-1];
    if (after == readings_.end()) return before.value;
    return std::lerp(before.value, after->value,
                     seconds(time - before.time) / seconds(after->time - before.time));
  }

 private:
  std::vector<Reading> readings_;
};

}  // namespace rankscope
