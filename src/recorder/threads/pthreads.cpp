// The wrappers of pthreads. A call that does not block is passed on, and costs a test or two.
#include <sched.h>

#include <climits>
#include <utility>

#include "recorder/core/modules.hpp"
#include "recorder/core/process.hpp"
#include "recorder/probes/breakpoints.hpp"
#include "recorder/threads/handovers.hpp"
#include "recorder/threads/lock_calls.hpp"
#include "recorder/threads/other_threads.hpp"
#include "recorder/threads/without_mpi.hpp"

// ThreadSanitizer's, if the program has it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreSyncBegin(const char* file, int line);
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreSyncEnd(const char* file, int line);
// NOLINTEND(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void start_thread_sanitizer() __asm__("__tsan_init");

namespace rankscope::recorder::threads {
namespace {

using MutexCall = int (*)(pthread_mutex_t*);

int find_and_lock(pthread_mutex_t* mutex);
int find_and_try(pthread_mutex_t* mutex);
int find_and_unlock(pthread_mutex_t* mutex);
constinit std::atomic<MutexCall> real_lock = find_and_lock, real_try = find_and_try,
                                 real_unlock = find_and_unlock;

int call(const std::atomic<MutexCall>& function, pthread_mutex_t* mutex) {
  return function.load(std::memory_order_relaxed)(mutex);
}

int find_and_lock(pthread_mutex_t* mutex) { return find_mutex_calls() ? call(real_lock, mutex) : 0; }
int find_and_try(pthread_mutex_t* mutex) { return find_mutex_calls() ? call(real_try, mutex) : 0; }
int find_and_unlock(pthread_mutex_t* mutex) { return find_mutex_calls() ? call(real_unlock, mutex) : 0; }

/// On a robust mutex that cannot be recovered, the C library's try would leave the lock taken for good.
int try_mutex(pthread_mutex_t* mutex) {
  constexpr int not_recoverable = INT_MAX - 1;
  return std::atomic_ref(mutex->__data.__owner).load(std::memory_order_relaxed) == not_recoverable
             ? call(real_lock, mutex)
             : call(real_try, mutex);
}

constinit Next<int(pthread_mutex_t*, const timespec*)> real_timed_lock{"pthread_mutex_timedlock"};

/// It looks again now and then who holds the mutex, so that `hang` can tell.
int lock_at_length(pthread_mutex_t* mutex) {
  constexpr uint64_t second = 1'000'000'000;
  for (uint64_t patience = second / 4; this_member != nullptr; patience = second) {
    this_member->holder.store(std::atomic_ref(mutex->__data.__owner).load(std::memory_order_relaxed),
                              std::memory_order_relaxed);
    const uint64_t until = nanoseconds(CLOCK_REALTIME) + patience;
    const timespec deadline{static_cast<time_t>(until / second), static_cast<long>(until % second)};
    if (const int code = real_timed_lock(mutex, &deadline); code != ETIMEDOUT) return code;
  }
  return call(real_lock, mutex);
}

[[gnu::noinline]] int lock_busy(pthread_mutex_t* mutex, void* return_address) {
  void* address = users_call(return_address);
  if (address == nullptr) return call(real_lock, mutex);
  return await_release(mutex, ThreadFunction::mutex_lock, address, [&] { return lock_at_length(mutex); });
}

/// x86-64 has these in two versions, and before glibc 2.36 `dlsym` gives the old one.
template <class Function>
struct NextCondition {
  const char* name;
  std::atomic<Function*> function = nullptr;

  Function* find() {
    const KeepErrno keep;
    void* found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    void* plain = system_dlsym(RTLD_NEXT, name);
    const bool is_old = plain == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
    dlerror();
    return function = reinterpret_cast<Function*>(found != nullptr && is_old ? found : plain);
  }

  template <class... Arguments>
  int operator()(Arguments... arguments) {
    Function* known = function.load(std::memory_order_relaxed);
    return (known != nullptr ? known : find())(arguments...);
  }
};
constinit NextCondition<int(pthread_cond_t*, const pthread_condattr_t*)> real_init{"pthread_cond_init"};
constinit NextCondition<int(pthread_cond_t*)> real_destroy{"pthread_cond_destroy"},
    real_signal{"pthread_cond_signal"}, real_broadcast{"pthread_cond_broadcast"};
constinit NextCondition<int(pthread_cond_t*, pthread_mutex_t*)> real_wait{"pthread_cond_wait"};
constinit NextCondition<int(pthread_cond_t*, pthread_mutex_t*, const timespec*)> real_timed_wait{
    "pthread_cond_timedwait"};

/// Also before the first thread: another thread's `dlsym` would wait for a `dlopen` that may wait for it.
void find_all();

template <class Block>
int await_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, void* return_address,
                    const Block& block) {
  void* address = users_call(return_address);
  if (address == nullptr) return block();
  if (is_awaited(mutex)) note_release(mutex, ThreadFunction::mutex_unlock, address);
  return await_release(condition, ThreadFunction::cond_wait, address, block);
}

template <class Block>
int await_others(ThreadFunction function, uint64_t object, void* return_address, const Block& block) {
  void* address = users_call(return_address);
  if (address == nullptr || !begin_wait(function, address, object)) return block();
  const int result = block();
  end_wait();
  return result;
}

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  bool is_left_out, is_recorded;
  Releaser creator;
};

[[gnu::noinline]] std::pair<void* (*)(void*), void*> prepare_thread(ThreadStart* given) {
  // Else the recorder's locks would order the new thread after its creator's next steps, and hide a race.
  const Unchecked unchecked;
  if (AnnotateIgnoreSyncBegin != nullptr) AnnotateIgnoreSyncBegin("", 0);
  const ThreadStart start = *given;
  is_left_out = start.is_left_out;
  set_other_thread(!is_left_out);
  std::free(given);
  probes::watch_new_thread();
  if (start.is_recorded) attach_member(start.creator, reinterpret_cast<void*>(start.routine));
  if (AnnotateIgnoreSyncEnd != nullptr) AnnotateIgnoreSyncEnd("", 0);
  return {start.routine, start.argument};
}

/// It ends in a jump, and so leaves no frame.
void* start_thread(void* given) {
  const auto next = prepare_thread(static_cast<ThreadStart*>(given));
  return next.first(next.second);
}

/// One that is linked into the program comes before the recorder, and must run first on each new thread.
bool is_thread_sanitizer(void* address) {
  return start_thread_sanitizer != nullptr &&
         find_in_modules(reinterpret_cast<uintptr_t>(address)).module ==
             find_in_modules(reinterpret_cast<uintptr_t>(&start_thread_sanitizer)).module;
}

ThreadStart plan_start(void* (*routine)(void*), void* argument, void* return_address) {
  ThreadStart start{routine, argument, is_left_out || is_in_mpi(), false, {}};
  if (!is_on && !start.is_left_out) start_if_alone();
  if (!is_on || start.is_left_out || io::is_busy || Lock::held_by_this_thread()) return start;
  const Caller caller = caller_at(return_address);
  start.is_left_out = caller == Caller::mpi || caller == Caller::other;
  start.is_recorded = caller <= Caller::language;
  if (void* address = start.is_recorded ? users_call(return_address) : nullptr;
      address != nullptr && member() != nullptr) {
    const Writing writing;
    this_member->log.follow_mpi();
    start.creator = {this_member->log.id(), site_of(ThreadFunction::create, address), ticks()};
  }
  return start;
}

}  // namespace

bool find_mutex_calls() {
  return unless_searching([] {
    const auto find = [](const char* name) {
      return reinterpret_cast<MutexCall>(system_dlsym(RTLD_NEXT, name));
    };
    const std::array found = {find("pthread_mutex_lock"), find("pthread_mutex_trylock"),
                              find("pthread_mutex_unlock")};
    real_lock = found[0];
    real_try = found[1];
    real_unlock = found[2];
  });
}

RANKSCOPE_EXPORT int lock_mutex(pthread_mutex_t* mutex) __asm__("pthread_mutex_lock");
int lock_mutex(pthread_mutex_t* mutex) {
  if (!is_on.load(std::memory_order_relaxed)) return call(real_lock, mutex);
  const int code = try_mutex(mutex);
  return code != EBUSY ? code : lock_busy(mutex, __builtin_return_address(0));
}

RANKSCOPE_EXPORT int unlock_mutex(pthread_mutex_t* mutex) __asm__("pthread_mutex_unlock");
int unlock_mutex(pthread_mutex_t* mutex) {
  if (!is_awaited(mutex)) [[likely]]
    return call(real_unlock, mutex);
  const LockCost cost;
  note_users_release(mutex, ThreadFunction::mutex_unlock, __builtin_return_address(0));
  return call(real_unlock, mutex);
}

RANKSCOPE_EXPORT int lock_until(pthread_mutex_t* mutex,
                                const timespec* deadline) __asm__("pthread_mutex_timedlock");
int lock_until(pthread_mutex_t* mutex, const timespec* deadline) {
  return take_lock(mutex, try_mutex, ThreadFunction::mutex_lock, __builtin_return_address(0),
                   [&] { return real_timed_lock(mutex, deadline); });
}

RANKSCOPE_WRAP(int, pthread_mutex_clocklock, pthread_mutex_t* mutex, clockid_t clock,
               const timespec* deadline) {
  if (!is_valid_deadline(deadline, clock)) return next(mutex, clock, deadline);
  return take_lock(mutex, try_mutex, ThreadFunction::mutex_lock, __builtin_return_address(0),
                   [&] { return next(mutex, clock, deadline); });
}

// These two only keep all calls on a condition in one version.
RANKSCOPE_EXPORT int init_condition(pthread_cond_t* condition,
                                    const pthread_condattr_t* attributes) __asm__("pthread_cond_init");
int init_condition(pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  return real_init(condition, attributes);
}

RANKSCOPE_EXPORT int destroy_condition(pthread_cond_t* condition) __asm__("pthread_cond_destroy");
int destroy_condition(pthread_cond_t* condition) { return real_destroy(condition); }

RANKSCOPE_EXPORT int signal_condition(pthread_cond_t* condition) __asm__("pthread_cond_signal");
int signal_condition(pthread_cond_t* condition) {
  if (is_awaited(condition))
    note_users_release(condition, ThreadFunction::cond_signal, __builtin_return_address(0));
  return real_signal(condition);
}

RANKSCOPE_EXPORT int broadcast_condition(pthread_cond_t* condition) __asm__("pthread_cond_broadcast");
int broadcast_condition(pthread_cond_t* condition) {
  if (is_awaited(condition))
    note_users_release(condition, ThreadFunction::cond_signal, __builtin_return_address(0));
  return real_broadcast(condition);
}

RANKSCOPE_EXPORT int wait_on_condition(pthread_cond_t* condition,
                                       pthread_mutex_t* mutex) __asm__("pthread_cond_wait");
int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return await_condition(condition, mutex, __builtin_return_address(0),
                         [&] { return real_wait(condition, mutex); });
}

RANKSCOPE_EXPORT int wait_until(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                const timespec* deadline) __asm__("pthread_cond_timedwait");
int wait_until(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return await_condition(condition, mutex, __builtin_return_address(0),
                         [&] { return real_timed_wait(condition, mutex, deadline); });
}

RANKSCOPE_WRAP(int, pthread_cond_clockwait, pthread_cond_t* condition, pthread_mutex_t* mutex,
               clockid_t clock, const timespec* deadline) {
  return await_condition(condition, mutex, __builtin_return_address(0),
                         [&] { return next(condition, mutex, clock, deadline); });
}

RANKSCOPE_WRAP(int, pthread_barrier_wait, pthread_barrier_t* barrier) {
  return await_others(ThreadFunction::thread_barrier, reinterpret_cast<uintptr_t>(barrier),
                      __builtin_return_address(0), [&] { return next(barrier); });
}

RANKSCOPE_WRAP(int, pthread_join, pthread_t thread, void** result) {
  return await_others(ThreadFunction::join, static_cast<uint64_t>(thread), __builtin_return_address(0),
                      [&] { return next(thread, result); });
}

// Pools such as OpenBLAS's spin on this while they have no work.
RANKSCOPE_WRAP(int, sched_yield) {
  void* address = __builtin_return_address(0);
  if (!is_watching() || caller_at(address) != Caller::user || !begin_wait(ThreadFunction::yield, address))
    return next();
  const int result = next();
  end_wait();
  return result;
}

RANKSCOPE_WRAP(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
               void* (*routine)(void*), void* argument) {
  find_all();
  const ThreadStart plan = plan_start(routine, argument, __builtin_return_address(0));
  auto* start =
      is_recording() && !is_thread_sanitizer(__builtin_return_address(0)) ? allocate<ThreadStart>() : nullptr;
  if (start == nullptr) return next(thread, attributes, routine, argument);
  *start = plan;
  const int code = next(thread, attributes, start_thread, start);
  if (code != 0) std::free(start);
  return code;
}

namespace {

[[gnu::constructor]] void find_all() {
  static std::atomic<bool> has_begun;
  if (has_begun.exchange(true)) return;
  find_mutex_calls();
  find_lock_calls();
  find_semaphore_calls();
  find_each(real_timed_lock, real_init, real_destroy, real_signal, real_broadcast, real_wait, real_timed_wait,
            wrapper_of_pthread_mutex_clocklock::next, wrapper_of_pthread_cond_clockwait::next,
            wrapper_of_pthread_barrier_wait::next, wrapper_of_sched_yield::next);
}

}  // namespace
}  // namespace rankscope::recorder::threads
