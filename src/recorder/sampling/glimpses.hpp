// Where a thread is when it sleeps or is in the kernel, of which samples of user code show nothing.
#pragma once

#include "recorder/sampling/perf_source.hpp"

namespace rankscope::recorder {

class Glimpses {
 public:
  /// Of the calling thread.
  void start();
  /// Gives its stack if it is blocked now, and at some of its page faults since the last time.
  void look(SnapshotSink asleep, SnapshotSink faulting);

 private:
  int thread_ = 0;
  int state_file_ = -1;
  PerfSource faults_;
};

}  // namespace rankscope::recorder
