// The threads whose constructs are recorded. Nothing here needs `malloc`, since allocators lock mutexes too.
#pragma once

#include "recorder/core/marks.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/threads/construct_log.hpp"

namespace rankscope::recorder::threads {

struct Member {
  ConstructLog log;

  /// The lock for which it waits, and the thread that is known to hold that.
  std::atomic<const void*> wanted_lock = nullptr;
  std::atomic<int> holder = 0;

  std::atomic<int> tid = 0;  ///< 0 while it is free
  uint64_t told_cpu_time = 0;
  const void* lock_at_last_beat = nullptr;
  int told_holder = 0;
  Member* next = nullptr;
};

inline std::atomic<bool> is_on = false;

[[gnu::tls_model("initial-exec")]] inline thread_local Member* this_member = nullptr;
/// MPI has made the thread, or it has ended.
[[gnu::tls_model("initial-exec")]] inline thread_local bool is_left_out = false;

/// Spans the writing of a record, which a signal handler must not disturb.
class Writing {
 public:
  Writing() {
    io::is_busy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    io::is_busy = false;
  }
};

/// Once the process has a log.
void begin_members();

/// Null when memory is short. `routine` tells threads that run the same function.
[[gnu::noinline]] Member* attach_member(const Releaser& creator = {}, const void* routine = nullptr);

inline bool is_in_mpi() { return this_thread != nullptr && this_thread->depth > 0; }

/// Is what this thread begins now to be recorded?
inline bool is_watching() {
  return is_on.load(std::memory_order_acquire) && !is_left_out && !is_in_mpi() && !io::is_busy &&
         !Lock::held_by_this_thread() && !is_paused();
}

inline Member* member() { return this_member != nullptr ? this_member : attach_member(); }

/// For the helper thread: says who holds the locks that are waited for at length.
void watch_members();
/// Likewise: is that thread in a recorded wait that cannot end by itself? It may be spinning there.
bool needs_another_thread(int tid);
/// Gives a number that grows whenever a thread ends a region or is released from a wait.
uint64_t drain_members();

}  // namespace rankscope::recorder::threads
