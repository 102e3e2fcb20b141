// Samples one thread with a timer on its CPU time: where perf events are forbidden, and in Python, whose
// frames only the thread itself can read in time.
//
// The signal cannot make a system call fail with EINTR: since Linux 5.10 on x86-64, such timers fire only
// on the way back to user code. On other kernels this source refuses to start. It borrows SIGURG.
#pragma once

#include <ctime>

#include "recorder/sampling/snapshot.hpp"

namespace rankscope::recorder {

/// The clock of a thread's CPU time.
clockid_t cpu_clock_of(int thread);

class TimerSource {
 public:
  bool start(int thread, uint64_t period_ns);
  /// Only once the thread has ended, since its handler may still be running otherwise.
  void stop();
  bool is_started() const { return queue_ != nullptr; }

  /// Gives the number of samples that there was no room for.
  uint64_t drain(int thread, SnapshotSink sink);

  struct Queue;

 private:
  Queue* queue_ = nullptr;
  timer_t timer_{};
};

}  // namespace rankscope::recorder
