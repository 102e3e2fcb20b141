// Where a thread worked for the user's probes, and not for the program.
#pragma once

#include "trace/model/core_losses.hpp"

namespace rankscope::resources {

/// Its interval holds many hits if they followed each other closely.
struct ProbeTime {
  static constexpr uint16_t content = first_derived_content + 11;

  float share = 0;  ///< of the interval
  uint32_t thread = 0;
};

using ProbeTimes = TimedRows<ProbeTime>;

/// How much of what `length_of` counts in the parts of `interval` went on probes.
template <class LengthOf>
Time time_in_probes(const Rank& rank, size_t thread, Interval interval, const LengthOf& length_of) {
  double time = 0;
  for_each_share(ProbeTimes(rank), static_cast<uint32_t>(thread), interval,
                 [&](Interval part, double share) { time += share * static_cast<double>(length_of(part)); });
  return static_cast<Time>(time);
}

}  // namespace rankscope::resources
