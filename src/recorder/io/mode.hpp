// Whether I/O is recorded in this process, and in this thread just now.
#pragma once

#include <atomic>

#include "recorder/core/support.hpp"

namespace rankscope::recorder::io {

enum class Mode : uint8_t {
  off,
  early,  ///< the process is likely to call MPI_Init, and its calls wait in memory for the log
  logging,
};

inline std::atomic<Mode> mode = Mode::off;

[[gnu::tls_model("initial-exec")]] inline thread_local volatile bool is_busy = false;

/// False also for the recorder's own calls, and in a signal handler that has interrupted it.
inline bool is_watching() {
  return mode.load(std::memory_order_relaxed) != Mode::off && !is_busy && !Lock::held_by_this_thread();
}

/// Spans the recorder's own work, and never the program's call, which may not return.
class Busy {
 public:
  Busy() {
    is_busy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_busy = was_busy_;
  }

 private:
  KeepErrno keep_;
  bool was_busy_ = is_busy;
};

/// A thread that was cancelled while it writes the log would hold the log's lock for good.
class NoCancel {
 public:
  NoCancel() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  NoCancel(const NoCancel&) = delete;
  NoCancel& operator=(const NoCancel&) = delete;
  ~NoCancel() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

/// A child of `vfork` shares the memory, but has descriptors of its own. Costs a system call.
bool is_vfork_child();

/// Once the process has a log.
void begin_logging();

}  // namespace rankscope::recorder::io
