// What the recorder keeps for each thread that calls MPI: about 650 KB, however long the run.
#pragma once

#include "recorder/core/call_log.hpp"
#include "recorder/core/sites.hpp"

namespace rankscope::recorder {

class Pool;
struct Pools;

/// Tries for a lock or an event that is built on one-sided calls, from one site at one target. They complete,
/// but are no progress.
struct WindowTries {
  uint32_t site = 0;
  int target = 0;
  uint64_t count = 0;
  uint64_t completed_then = 0;       ///< the thread's completed calls at the last of them
  std::atomic<uint64_t> futile = 0;  ///< the calls of all such loops so far
};

struct Thread {
  /// The stack addresses of the wrappers that are under way, outermost first.
  std::array<uintptr_t, 4> frames{};
  size_t depth = 0;
  /// The innermost call keeps state that a call from a callback would disturb.
  bool sealed = false;
  /// The innermost call has not written its entry.
  bool polling = false;

  /// If the innermost call is left by an exception or a longjmp, this ends what it began.
  void (*abandon)(Thread& thread) = nullptr;
  /// Of a call that waits or polls: its site and entry, and how many requests it holds in `scratch`, or their
  /// pool.
  uint32_t held_site = 0;
  uint64_t held_since = 0;
  size_t held = 0;
  Pool* held_pool = nullptr;
  /// The last run of polls that awaited requests; the first of those that each took over all that the one
  /// before awaited; and how many of their requests this thread has not completed since.
  uint64_t poll_run = 0, poll_chain = 0;
  size_t still_polled = 0;

  WindowTries tries;

  CallLog log;
  SiteCache sites;
  Room<uint8_t> scratch;
  Pools* pools = nullptr;

  bool in_use = false;
  Thread* next = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline thread_local Thread* this_thread = nullptr;

void begin_threads();

/// Sets up `this_thread`; null when memory is short. An ended thread's memory serves the next one.
[[gnu::noinline]] Thread* attach_thread();

struct MpiActivity {
  uint64_t completed = 0;   ///< calls
  bool is_blocked = false;  ///< some thread is in a call that is no poll
};
/// Of all threads, and exact only while they stand still.
MpiActivity mpi_activity();

/// Gives the calls that they have completed, less the futile ones.
uint64_t drain_threads();

}  // namespace rankscope::recorder
