// The wrappers of read-write locks and spin locks. As with mutexes, only a call that blocks is recorded.
#include "recorder/core/wrap.hpp"
#include "recorder/threads/handovers.hpp"

namespace rankscope::recorder::threads {
namespace {

template <class Object, class Unlock>
int give_up_lock(Object* lock, ThreadFunction function, void* return_address, Unlock& unlock) {
  const void* object = const_cast<std::remove_volatile_t<Object>*>(lock);
  if (!is_awaited(object)) [[likely]]
    return unlock(lock);
  const LockCost cost;
  note_users_release(object, function, return_address);
  return unlock(lock);
}

}  // namespace

#define RANKSCOPE_RWLOCK(kind, function)                                                              \
  RANKSCOPE_WRAP(int, pthread_rwlock_##kind, pthread_rwlock_t* lock) {                                \
    return take_lock(lock, pthread_rwlock_try##kind, function, __builtin_return_address(0),           \
                     [&] { return next(lock); });                                                     \
  }                                                                                                   \
  RANKSCOPE_WRAP(int, pthread_rwlock_timed##kind, pthread_rwlock_t* lock, const timespec* deadline) { \
    return take_lock(lock, pthread_rwlock_try##kind, function, __builtin_return_address(0),           \
                     [&] { return next(lock, deadline); });                                           \
  }                                                                                                   \
  RANKSCOPE_WRAP(int, pthread_rwlock_clock##kind, pthread_rwlock_t* lock, clockid_t clock,            \
                 const timespec* deadline) {                                                          \
    return take_lock(lock, pthread_rwlock_try##kind, function, __builtin_return_address(0),           \
                     [&] { return next(lock, clock, deadline); });                                    \
  }
RANKSCOPE_RWLOCK(rdlock, ThreadFunction::read_lock)
RANKSCOPE_RWLOCK(wrlock, ThreadFunction::write_lock)

RANKSCOPE_WRAP(int, pthread_rwlock_unlock, pthread_rwlock_t* lock) {
  return give_up_lock(lock, ThreadFunction::rwlock_unlock, __builtin_return_address(0), next);
}

RANKSCOPE_WRAP(int, pthread_spin_lock, pthread_spinlock_t* lock) {
  return take_lock(lock, pthread_spin_trylock, ThreadFunction::spin_lock, __builtin_return_address(0),
                   [&] { return next(lock); });
}

RANKSCOPE_WRAP(int, pthread_spin_unlock, pthread_spinlock_t* lock) {
  return give_up_lock(lock, ThreadFunction::spin_unlock, __builtin_return_address(0), next);
}

}  // namespace rankscope::recorder::threads
