// Hardware counters: what the program's own code counted, without the time in MPI and thread runtimes.
#pragma once

#include <map>

#include "trace/model/selection.hpp"

namespace rankscope {

/// Each is none if the trace lacks it.
MetricId instructions_metric(const Trace& trace);
MetricId cycles_metric(const Trace& trace);
/// Those two first, and then all other counters of events.
std::vector<MetricId> event_metrics(const Trace& trace);

/// What one thread counted between two readings.
struct EventStep {
  uint32_t thread = 0;
  Interval interval;
  double amount = 0;
  FrameId frame;
};

template <class Use>
void for_each_step(const Rank& rank, MetricId metric, const Use& use) {
  std::map<uint32_t, Reading> last;
  for (const Reading& reading : rank.readings) {
    if (reading.metric != metric) continue;
    Reading& before = last.try_emplace(reading.thread, reading).first->second;
    if (reading.value > before.value)
      use(EventStep{
          reading.thread, {before.time, reading.time}, reading.value - before.value, reading.frame});
    before = reading;
  }
}

struct EventCount {
  double amount = 0;
  uint64_t steps = 0;  ///< that it rests on

  void add(const EventCount& other) { *this = {amount + other.amount, steps + other.steps}; }
};

/// Whether a step of a sampled metric ended in the selection and in the program's own code.
bool is_useful_sample(const Trace& trace, const Selection& selection, int number, const EventStep& step);

/// Over the rank's working threads, within `active`; nothing if the rank has no readings of it. A sampled
/// metric's step counts for the moment at which it ends, and any other is spread evenly over its time.
std::optional<EventCount> useful_count(const Trace& trace, const Selection& selection, int number,
                                       Interval active, MetricId metric);

/// Instructions per cycle; nothing if either is missing, or was sampled too seldom to tell.
std::optional<double> ipc_of(const Trace& trace, const std::optional<EventCount>& instructions,
                             const std::optional<EventCount>& cycles);

struct UsefulWork {
  std::optional<EventCount> instructions, cycles;
};

/// Summed over the selected ranks. Each part is nothing unless all that were recorded have it.
UsefulWork useful_work(const Trace& trace, const Selection& selection);

}  // namespace rankscope
