// A rank's fault rate over time, with its peaks set apart from its background.
#pragma once

#include "features/paging/usage.hpp"

namespace rankscope::paging {

struct Stretch {
  Interval interval;
  double faults = 0;
  double seconds = 0;  ///< that are selected

  double rate() const { return faults / seconds; }
};

struct Skyline {
  Usage usage;
  std::vector<Stretch> stretches;  ///< between readings
  double background = 0;           ///< the median rate over the calm time
  std::vector<Stretch> peaks;

  bool peaks_within(Interval interval) const;
};

Skyline skyline_of(Usage usage, Interval span);

}  // namespace rankscope::paging
