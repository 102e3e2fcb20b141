// How a thread that has waited learns who let it go on. A thread that releases a lock, signals a condition or
// ends a task leaves a note, but only if somebody waits. So nothing is written where nothing blocks. Objects
// share the entries of a table, and at worst a wait then has no known cause.
#pragma once

#include "recorder/core/clock.hpp"
#include "recorder/threads/construct_sites.hpp"
#include "recorder/threads/members.hpp"

namespace rankscope::recorder::threads {

struct alignas(64) Handover {
  static constexpr auto relaxed = std::memory_order_relaxed;
  /// As `time`: the thread holds the object now; or has given it up, and nobody was waiting.
  static constexpr uint64_t held = 0, unwanted = 1;

  std::atomic<uint32_t> users = 0;  ///< of a critical section: those in it and before it
  std::atomic<uint32_t> thread = 0;
  std::atomic<const void*> object = nullptr;
  std::atomic<uint64_t> time = 0;
  std::atomic<void*> address = nullptr;
  std::atomic<ThreadFunction> function{};

  void note(const void* what, ThreadFunction how, void* where, uint64_t when) {
    object.store(what, relaxed);
    thread.store(this_member != nullptr ? this_member->log.id() : 0, relaxed);
    function.store(how, relaxed);
    address.store(where, relaxed);
    time.store(when, relaxed);
  }

  uint32_t holder_of(const void* what) const {
    return object.load(relaxed) == what && time.load(relaxed) == held ? thread.load(relaxed) : 0;
  }

  /// For the wait that `log` is about to end. A holder that has not yet told of its release made it just now.
  Releaser releaser(const void* what, const ConstructLog& log, uint64_t now) const {
    const uint32_t who = thread.load(relaxed);
    const uint64_t when = time.load(relaxed);
    if (object.load(relaxed) != what || who == 0 || who == log.id() ||
        (when != held && when < log.waiting_since()))
      return {};
    return {who, site_of(function.load(relaxed), address.load(relaxed)), when != held ? when : now};
  }
};

constexpr int handover_bits = 10;
inline std::array<Handover, size_t{1} << handover_bits> handovers;
/// Apart, since every unlock reads them.
inline std::array<std::atomic<uint32_t>, size_t{1} << handover_bits> waiter_counts;

inline size_t place_of(const void* object) {
  return spread(reinterpret_cast<uintptr_t>(object), handover_bits);
}
inline Handover& handover_of(const void* object) { return handovers[place_of(object)]; }
inline std::atomic<uint32_t>& waiters_for(const void* object) { return waiter_counts[place_of(object)]; }
inline bool is_awaited(const void* object) {
  return waiters_for(object).load(std::memory_order_relaxed) != 0;
}

/// The place in the program on whose behalf the call is made; null if it is not to be recorded.
[[gnu::noinline]] void* users_call(void* return_address);

/// Just before the object is given up.
[[gnu::noinline]] void note_release(const void* object, ThreadFunction function, void* address);
/// The same, unless MPI, the allocator or their like gives it up.
[[gnu::noinline]] void note_users_release(const void* object, ThreadFunction function, void* return_address);

/// Passing a contended lock on costs time outside the wait for it: to wake the next thread, and to fetch what
/// the last one wrote. This spans such time, which is added to the thread's next wait for a lock.
class LockCost {
 public:
  explicit LockCost(bool counts = true) : began_(counts ? ticks() : 0) {}
  LockCost(const LockCost&) = delete;
  LockCost& operator=(const LockCost&) = delete;
  ~LockCost() {
    if (began_ != 0) owed += ticks() - began_;
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local uint64_t owed = 0;

 private:
  uint64_t began_;
};

/// False if the wait is not recorded. `object` is as in `Wait`.
bool begin_wait(ThreadFunction function, void* address, uint64_t object = 0);
/// `released` is the object whose note says who ended it, or null.
void end_wait(const void* released = nullptr);

/// Records a call that blocks until another thread releases the object.
template <class Block>
auto await_release(const void* object, ThreadFunction function, void* address, const Block& block) {
  if (!begin_wait(function, address)) return block();
  if (thread_functions[static_cast<size_t>(function)].construct == Construct::lock)
    this_member->wanted_lock.store(object, std::memory_order_relaxed);
  ++waiters_for(object);
  const auto result = block();
  --waiters_for(object);
  const KeepErrno keep;
  end_wait(object);
  return result;
}

/// The same for a call that may not be the program's own.
template <class Block>
auto await_users_release(const void* object, ThreadFunction function, void* return_address,
                         const Block& block) {
  void* address = users_call(return_address);
  return address != nullptr ? await_release(object, function, address, block) : block();
}

/// `block` takes a lock of pthreads, and is recorded only if `attempt` finds that busy.
template <class Object, class Attempt, class Block>
int take_lock(Object* lock, Attempt&& attempt, ThreadFunction function, void* return_address,
              const Block& block) {
  if (!is_on.load(std::memory_order_relaxed)) return block();
  const int code = attempt(lock);
  if (code != EBUSY) return code == 0 || code == EOWNERDEAD ? code : block();
  return await_users_release(const_cast<std::remove_volatile_t<Object>*>(lock), function, return_address,
                             block);
}

}  // namespace rankscope::recorder::threads
