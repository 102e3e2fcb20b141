// The wrappers of read-write locks and spin locks. As with mutexes, only a call that blocks is recorded.
#include "recorder/threads/handovers.hpp"
#include "recorder/threads/lock_calls.hpp"

namespace rankscope::recorder::threads {
namespace {

constinit Next<int(pthread_rwlock_t*)> real_try_rdlock{"pthread_rwlock_tryrdlock"},
    real_try_wrlock{"pthread_rwlock_trywrlock"};
constinit Next<int(pthread_spinlock_t*)> real_try_spin{"pthread_spin_trylock"};

template <class Object>
int call_lock(Next<int(Object*)>& next, Object* lock) {
  if (next.function.load(std::memory_order_relaxed) == nullptr && !find_lock_calls()) [[unlikely]]
    return 0;
  return next(lock);
}

template <class Object, class Unlock>
int give_up_lock(Object* lock, ThreadFunction function, void* return_address, Unlock& unlock) {
  const void* object = const_cast<std::remove_volatile_t<Object>*>(lock);
  if (!is_awaited(object)) [[likely]]
    return call_lock(unlock, lock);
  const LockCost cost;
  note_users_release(object, function, return_address);
  return unlock(lock);
}

}  // namespace

#define RANKSCOPE_RWLOCK(kind, function)                                                              \
  RANKSCOPE_WRAP(int, pthread_rwlock_##kind, pthread_rwlock_t* lock) {                                \
    return take_lock(lock, real_try_##kind, function, __builtin_return_address(0),                    \
                     [&] { return call_lock(next, lock); });                                          \
  }                                                                                                   \
  RANKSCOPE_WRAP(int, pthread_rwlock_timed##kind, pthread_rwlock_t* lock, const timespec* deadline) { \
    if (!is_valid_deadline(deadline)) return next(lock, deadline);                                    \
    return take_lock(lock, real_try_##kind, function, __builtin_return_address(0),                    \
                     [&] { return next(lock, deadline); });                                           \
  }                                                                                                   \
  RANKSCOPE_WRAP(int, pthread_rwlock_clock##kind, pthread_rwlock_t* lock, clockid_t clock,            \
                 const timespec* deadline) {                                                          \
    if (!is_valid_deadline(deadline, clock)) return next(lock, clock, deadline);                      \
    return take_lock(lock, real_try_##kind, function, __builtin_return_address(0),                    \
                     [&] { return next(lock, clock, deadline); });                                    \
  }
RANKSCOPE_RWLOCK(rdlock, ThreadFunction::read_lock)
RANKSCOPE_RWLOCK(wrlock, ThreadFunction::write_lock)

RANKSCOPE_WRAP(int, pthread_rwlock_unlock, pthread_rwlock_t* lock) {
  return give_up_lock(lock, ThreadFunction::rwlock_unlock, __builtin_return_address(0), next);
}

RANKSCOPE_WRAP(int, pthread_spin_lock, pthread_spinlock_t* lock) {
  return take_lock(lock, real_try_spin, ThreadFunction::spin_lock, __builtin_return_address(0),
                   [&] { return call_lock(next, lock); });
}

RANKSCOPE_WRAP(int, pthread_spin_unlock, pthread_spinlock_t* lock) {
  return give_up_lock(lock, ThreadFunction::spin_unlock, __builtin_return_address(0), next);
}

bool find_lock_calls() {
  return unless_searching([] {
    find_each(real_try_rdlock, real_try_wrlock, real_try_spin, wrapper_of_pthread_rwlock_rdlock::next,
              wrapper_of_pthread_rwlock_timedrdlock::next, wrapper_of_pthread_rwlock_clockrdlock::next,
              wrapper_of_pthread_rwlock_wrlock::next, wrapper_of_pthread_rwlock_timedwrlock::next,
              wrapper_of_pthread_rwlock_clockwrlock::next, wrapper_of_pthread_rwlock_unlock::next,
              wrapper_of_pthread_spin_lock::next, wrapper_of_pthread_spin_unlock::next);
  });
}

}  // namespace rankscope::recorder::threads
