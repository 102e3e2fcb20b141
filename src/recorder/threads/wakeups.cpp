// The wrappers of semaphores, and of the futex on which C++'s futures, latches, barriers, semaphores and
// atomic waits sleep.
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "recorder/core/process.hpp"
#include "recorder/core/system_call.hpp"
#include "recorder/threads/handovers.hpp"
#include "recorder/threads/lock_calls.hpp"

namespace rankscope::recorder::threads {
namespace {

// Processes wait on these for each other too. The child of a bare clone has run no handler of `fork`, and
// would write into its parent's ring; hence `is_recorded_process`.

/// A signal handler may wake a thread, so this looks up no caller and attaches no member.
void note_wakeup(const void* object, ThreadFunction function, void* return_address) {
  if (is_awaited(object) && this_member != nullptr && is_recorded_process())
    note_release(object, function, return_address);
}

template <class Block>
auto await_wakeup(const void* object, ThreadFunction function, void* return_address, const Block& block) {
  return is_watching() && is_recorded_process() ? await_users_release(object, function, return_address, block)
                                                : block();
}

constinit Next<int(sem_t*)> real_try_wait{"sem_trywait"};

bool takes_at_once(sem_t* semaphore) {
  const KeepErrno keep;
  return real_try_wait(semaphore) == 0;
}

template <class Block>
int take(sem_t* semaphore, void* return_address, const Block& block) {
  if (!is_on.load(std::memory_order_relaxed)) return block();
  return takes_at_once(semaphore) ? 0
                                  : await_wakeup(semaphore, ThreadFunction::sem_wait, return_address, block);
}

}  // namespace

// In the C library these two act on a cancellation even if they need not block, and sem_clockwait does not.
RANKSCOPE_WRAP(int, sem_wait, sem_t* semaphore) {
  pthread_testcancel();
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore); });
}

RANKSCOPE_WRAP(int, sem_timedwait, sem_t* semaphore, const timespec* deadline) {
  if (!is_valid_deadline(deadline)) return next(semaphore, deadline);
  pthread_testcancel();
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore, deadline); });
}

RANKSCOPE_WRAP(int, sem_clockwait, sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  if (!is_valid_deadline(deadline, clock)) return next(semaphore, clock, deadline);
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore, clock, deadline); });
}

RANKSCOPE_WRAP(int, sem_post, sem_t* semaphore) {
  note_wakeup(semaphore, ThreadFunction::sem_post, __builtin_return_address(0));
  return next(semaphore);
}

void find_semaphore_calls() {
  find_each(real_try_wait, wrapper_of_sem_wait::next, wrapper_of_sem_timedwait::next,
            wrapper_of_sem_clockwait::next, wrapper_of_sem_post::next);
}

}  // namespace rankscope::recorder::threads

#ifdef RANKSCOPE_WRAPS_SYSCALL
long rankscope::recorder::wrap_futex(long number, ...) {
  // The C library too passes on six words, however many were given.
  std::array<long, 6> words{};
  std::va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  const auto pass_on = [&] {
    return next_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  };
  const auto* futex = reinterpret_cast<const void*>(words[0]);
  const int command = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
    return threads::await_wakeup(futex, ThreadFunction::futex_wait, __builtin_return_address(0), pass_on);
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
    threads::note_wakeup(futex, ThreadFunction::futex_wake, __builtin_return_address(0));
  return pass_on();
}
#endif
