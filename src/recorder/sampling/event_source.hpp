// Counts one event, such as cycles, on one thread, and notes where the thread is after each step.
//
// Each event takes its own samples, so a function gets the share of the event that it causes, and waiting in
// MPI takes none from it. No descriptor stays open, and the event is not pinned: the kernel takes turns with
// others.
#pragma once

#include "format/event_counters.hpp"
#include "recorder/sampling/perf_buffer.hpp"

namespace rankscope::recorder {

class EventSource {
 public:
  using Sink = void (*)(int thread, size_t counter, uint64_t step, const Snapshot& snapshot);

  /// `rate` is in steps a second. False, with errno set, if the event cannot be had.
  bool start(int thread, const format::EventCounter& event, uint64_t rate);
  void stop() { buffer_.unmap(); }

  void drain(int thread, size_t counter, Sink sink);

 private:
  PerfBuffer buffer_;
  uint64_t count_ = 0, enabled_ns_ = 0, running_ns_ = 0;
};

}  // namespace rankscope::recorder
