// What the probes keep for each thread.
#pragma once

#include "recorder/probes/transit.hpp"
#include "recorder/probes/watch.hpp"

namespace rankscope::recorder::probes {

struct ProbedThread {
  std::atomic<int> id = 0;  ///< the kernel's; 0 while unused
  Meter meter;
  Transits transits;
  std::array<Watch, format::most_breakpoints> watches;
  bool is_watched = false;

  /// Of phases, macros and calls, outermost first.
  std::array<Hit, 32> open;
  size_t open_count = 0;
  Room<uint64_t> hit_counts;  ///< by probe
  size_t counted_probes = 0;

  ProbedThread* next = nullptr;
};

/// The list only grows.
inline std::atomic<ProbedThread*> newest_probed;
inline Mutex probed_mutex;

/// Null until the thread's first hit.
[[gnu::tls_model("initial-exec")]] inline thread_local ProbedThread* this_probed = nullptr;

/// The calling thread's, or null. Safe in a signal handler.
ProbedThread* find_this_thread();

/// Finds or makes it; null when memory is short. Hold `probed_mutex`.
ProbedThread* probed_thread(int id);

/// Frees what ended threads held. Hold `probed_mutex`.
void release_ended_threads();

/// While it lasts the thread works for the probes, and what it runs into is no hit.
class AtWork {
 public:
  AtWork() { is_at_work = true; }
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork() { is_at_work = false; }

  static bool is_possible() { return !is_at_work && !Lock::held_by_this_thread(); }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local volatile bool is_at_work = false;
};

}  // namespace rankscope::recorder::probes
