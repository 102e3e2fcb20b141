// The wrappers of semaphores, and of the futex on which C++'s futures, latches, barriers, semaphores and
// atomic waits sleep.
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "recorder/core/system_call.hpp"
#include "recorder/core/wrap.hpp"
#include "recorder/threads/handovers.hpp"

namespace rankscope::recorder::threads {
namespace {

/// A signal handler may wake a thread, so this looks up no caller and attaches no member.
void note_wakeup(const void* object, ThreadFunction function, void* return_address) {
  if (is_awaited(object) && this_member != nullptr) note_release(object, function, return_address);
}

bool takes_at_once(sem_t* semaphore) {
  const KeepErrno keep;
  pthread_testcancel();  // as the wait would
  return sem_trywait(semaphore) == 0;
}

template <class Block>
int take(sem_t* semaphore, void* return_address, const Block& block) {
  if (!is_on.load(std::memory_order_relaxed)) return block();
  if (takes_at_once(semaphore)) return 0;
  return await_users_release(semaphore, ThreadFunction::sem_wait, return_address, block);
}

}  // namespace

RANKSCOPE_WRAP(int, sem_wait, sem_t* semaphore) {
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore); });
}

RANKSCOPE_WRAP(int, sem_timedwait, sem_t* semaphore, const timespec* deadline) {
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore, deadline); });
}

RANKSCOPE_WRAP(int, sem_clockwait, sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  return take(semaphore, __builtin_return_address(0), [&] { return next(semaphore, clock, deadline); });
}

RANKSCOPE_WRAP(int, sem_post, sem_t* semaphore) {
  note_wakeup(semaphore, ThreadFunction::sem_post, __builtin_return_address(0));
  return next(semaphore);
}

#ifdef RANKSCOPE_WRAPS_SYSCALL
namespace {

constinit Next<long(long, ...)> real_syscall{"syscall"};
[[gnu::constructor]] void find_syscall() { real_syscall.find(); }

}  // namespace

RANKSCOPE_EXPORT [[gnu::noipa]] long wrap_syscall(long number, ...) __asm__("syscall");
long wrap_syscall(long number, ...) {
  // The C library too passes on six words, however many were given.
  std::array<long, 6> words{};
  std::va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  const auto pass_on = [&] {
    // An allocator makes system calls before the next definition is known, and the search would call it.
    const auto known = real_syscall.function.load(std::memory_order_relaxed);
    if (known == nullptr) return system_call(number, words);
    return known(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  };
  if (number != SYS_futex) return pass_on();
  const auto* futex = reinterpret_cast<const void*>(words[0]);
  const int command = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
    return await_users_release(futex, ThreadFunction::futex_wait, __builtin_return_address(0), pass_on);
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
    note_wakeup(futex, ThreadFunction::futex_wake, __builtin_return_address(0));
  return pass_on();
}
#endif

}  // namespace rankscope::recorder::threads
