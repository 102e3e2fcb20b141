// Which events this process counts, and their sources on each thread.
#pragma once

#include "recorder/sampling/event_source.hpp"

namespace rankscope::recorder {

/// Reads what `record` asked for. By default that is cycles and instructions, unless the program counts
/// events itself.
void choose_event_counters();

class ThreadEvents {
 public:
  /// Gives `sink` a first step of 0 for each. What cannot be counted is noted in the log.
  void start(int thread, EventSource::Sink sink);
  void drain(int thread, EventSource::Sink sink);
  void stop();

 private:
  std::array<EventSource, format::most_event_counters> sources_;
};

}  // namespace rankscope::recorder
