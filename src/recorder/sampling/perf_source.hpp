// Samples one thread through perf_event_open. The kernel takes the snapshots, and no signal is sent.
#pragma once

#include "recorder/sampling/snapshot.hpp"

namespace rankscope::recorder {

class PerfSource {
 public:
  /// False where perf events are forbidden, or no more memory may be locked.
  bool start(int thread, uint64_t period_ns);
  void stop();
  bool is_started() const { return mapping_ != nullptr; }

  /// Gives the number of samples that the kernel had no room for.
  uint64_t drain(int thread, SnapshotSink sink);

 private:
  void* mapping_ = nullptr;
  size_t data_size_ = 0;
};

}  // namespace rankscope::recorder
