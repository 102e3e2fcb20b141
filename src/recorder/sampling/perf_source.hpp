// Samples one thread through perf_event_open. The kernel takes the snapshots, and no signal is sent.
#pragma once

#include "recorder/sampling/perf_buffer.hpp"

namespace rankscope::recorder {

class PerfSource {
 public:
  /// False where perf events are forbidden, or no more memory may be locked.
  bool start(int thread, uint64_t period_ns);
  bool start(int thread, perf_event_attr attr, size_t stack_size, size_t buffer_size);
  void stop() { buffer_.unmap(); }
  bool is_started() const { return buffer_.is_mapped(); }

  /// Gives the number of samples that the kernel had no room for.
  uint64_t drain(int thread, SnapshotSink sink);

 private:
  PerfBuffer buffer_;
};

}  // namespace rankscope::recorder
