// The C library's locks and semaphores, as their wrappers reach them. A wrapper first tries whether the call
// would block. For that too it takes the next definition: a sanitizer's, in the program, would see it twice.
#pragma once

#include <ctime>

#include "recorder/core/wrap.hpp"

namespace rankscope::recorder::threads {

template <class... Nexts>
void find_each(Nexts&... next) {
  (next.find(), ...);
}

/// These are false within a search: `dlsym` may allocate, and an allocator lock. There is only one thread
/// then, so the lock may be passed over.
bool find_mutex_calls();
bool find_lock_calls();
void find_semaphore_calls();

[[gnu::tls_model("initial-exec")]] inline thread_local volatile bool is_searching = false;

template <class Search>
bool unless_searching(const Search& search) {
  if (is_searching) return false;
  const KeepErrno keep;
  is_searching = true;
  search();
  is_searching = false;
  return true;
}

/// Others are refused even if the lock is free, so their calls must not be tried in another way.
inline bool is_valid_deadline(const timespec* deadline, clockid_t clock = CLOCK_REALTIME) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline != nullptr &&
         deadline->tv_nsec >= 0 && deadline->tv_nsec < 1'000'000'000;
}

}  // namespace rankscope::recorder::threads
