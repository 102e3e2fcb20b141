// A rank's counters as functions of time, within a selection.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope::paging {

/// Over a shorter time, a rate of faults is noise.
constexpr Time shortest_stretch = 10'000'000;

/// One metric of a rank. It runs straight between readings, and is level before and after them.
class Curve {
 public:
  Curve() = default;
  Curve(const Trace& trace, const Rank& rank, std::string_view metric);

  bool empty() const { return times_.empty(); }
  const std::vector<Time>& times() const { return times_; }
  double at(Time time) const;
  double highest(Interval interval) const;

  /// Adds points between the readings of a running total, from the sorted times of what it counts. What these
  /// leave unexplained stays evenly spread.
  void refine(const std::vector<Time>& events);

 private:
  std::vector<Time> times_;
  std::vector<double> values_;
};

/// It refers to the selection.
struct Usage {
  Usage() = default;
  Usage(const Trace& trace, const Selection& chosen, int number);

  /// How much a running total rose in the selected parts of the interval.
  double rise(const Curve& total, Interval interval) const;
  /// What it had reached at its first reading, if that moment is selected and within the interval.
  double initial(const Curve& total, Interval interval) const;
  double amount(const Curve& total, Interval interval) const {
    return initial(total, interval) + rise(total, interval);
  }
  double faults(Interval interval) const { return rise(minor, interval) + rise(major, interval); }
  double selected_seconds(Interval interval) const { return seconds(selection->overlap(rank, interval)); }

  const Selection* selection = nullptr;
  int rank = 0;
  Curve minor, major, resident, read, written;
};

/// The selected window, up to the end of the trace or the last reading, which is taken at exit.
Interval span_of_readings(const Trace& trace, const Selection& selection);

/// A span cut into equal parts.
struct Bins {
  Interval span;
  size_t count = 0;

  Interval operator[](size_t index) const { return {edge(index), edge(index + 1)}; }
  /// The bin that holds the time, or the nearest.
  size_t index_of(Time time) const;

 private:
  Time edge(size_t index) const;
};

}  // namespace rankscope::paging
