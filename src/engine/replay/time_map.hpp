// From one thread's recorded times to its simulated ones.
#pragma once

#include <span>

#include "engine/replay/replay.hpp"

namespace rankscope::simulation {

/// Between two moments whose simulated times are known, time passes in step with the computation done, so a
/// function that was made faster shrinks and its neighbours do not.
class TimeMap {
 public:
  /// With `running`, only those intervals are computation. Both lists must outlive the map.
  TimeMap(std::span<const Scaling> scalings, std::span<const Interval> running);

  /// In order of time. Time 0 stays where it is.
  void add(Time recorded, Time simulated);
  /// Of the moment that was added last.
  size_t segment() const { return knots_.size() - 1; }

  /// For a time that lies between that moment and the next. After the last, the recorded pace holds.
  Time within(size_t segment, Time recorded) const;
  /// A call that took no time when recorded may take some now; these give its end and its start.
  Time latest(Time recorded) const;
  Time earliest(Time recorded) const;
  /// Simulated time for each unit of recorded time.
  double pace(Time recorded) const;

  /// The computation up to then, with its scalings.
  double work(Time recorded) const;

 private:
  struct Knot {
    Time recorded = 0, simulated = 0;
  };

  double scaled(Time recorded) const;
  size_t segment_of(Time recorded) const;
  double since_knot(size_t segment, Time recorded) const;

  std::span<const Scaling> scalings_;
  std::span<const Interval> running_;
  std::vector<double> gained_before_{0}, work_before_{0};  ///< each row of those two
  std::vector<Knot> knots_{Knot()};
};

}  // namespace rankscope::simulation
