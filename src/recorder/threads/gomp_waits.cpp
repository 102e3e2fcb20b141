// The wrappers of libgomp that may block: barriers, critical sections, locks and the waits for tasks. Calls
// for another runtime end in a jump, so that it still sees the program's return address.
#include "recorder/threads/gomp_runtime.hpp"
#include "recorder/threads/handovers.hpp"
#include "recorder/threads/tasks.hpp"

namespace rankscope::recorder::threads {
namespace {

/// Each of these takes at most one word, and gives at most one.
using Entry = uintptr_t(void*);
using Recorded = uintptr_t(const GompRuntime& runtime, Gomp which, void* argument, void* address);

uintptr_t forward(const GompRuntime& runtime, Gomp which, void* argument) {
  Entry* real = runtime.entry<Entry>(which);
  return real != nullptr ? real(argument) : 0;
}

uintptr_t at_barrier(const GompRuntime& runtime, Gomp which, void* argument, void* address) {
  if (current_region() == nullptr) return forward(runtime, which, argument);
  begin_wait(ThreadFunction::barrier, address);
  const uintptr_t result = forward(runtime, which, argument);
  end_wait();
  return result;
}

template <ThreadFunction function, const void* (*object_of)(const Region*)>
uintptr_t await_team(const GompRuntime& runtime, Gomp which, void* argument, void* address) {
  const Region* region = current_region();
  if (region == nullptr) return forward(runtime, which, argument);
  begin_wait(function, address);
  forward(runtime, which, argument);
  end_wait(object_of(region));
  return 0;
}

uintptr_t end_ordered(const GompRuntime& runtime, Gomp which, void* argument, void* address) {
  if (const Region* region = current_region())
    note_release(order_of(region), ThreadFunction::end_ordered, address);
  return forward(runtime, which, argument);
}

/// The runtimes in which the thread has entered critical sections, innermost last.
[[gnu::tls_model("initial-exec")]] thread_local std::array<const GompRuntime*, 4> entered;
[[gnu::tls_model("initial-exec")]] thread_local size_t entered_count = 0;
[[gnu::tls_model("initial-exec")]] thread_local bool was_contended = false;

const void* section_of(const GompRuntime& runtime, Gomp start, void* name) {
  return start == Gomp::GOMP_critical_name_start ? name : runtime.entries[static_cast<size_t>(start)];
}

/// There is no way to try a critical section, so its users are counted.
template <ThreadFunction function, ThreadFunction end>
uintptr_t enter_section(const GompRuntime& runtime, Gomp which, void* name, void* address) {
  const void* section = section_of(runtime, which, name);
  Handover& handover = handover_of(section);
  const auto is_taken = [&] {
    const LockCost cost(was_contended);
    return handover.users++ > 0;
  };
  const bool waits = was_contended = is_taken() && begin_wait(function, address);
  if (waits) this_member->wanted_lock.store(section, std::memory_order_relaxed);
  forward(runtime, which, name);
  if (waits) end_wait(section);
  const LockCost cost(waits);
  if (this_member == nullptr && is_watching()) member();
  handover.note(section, end, address, Handover::held);
  entered[entered_count++ % entered.size()] = &runtime;
  return 0;
}

/// This is often a jump at the end of a function, so its caller says nothing about the runtime.
template <Gomp start>
uintptr_t leave_section(const GompRuntime& guess, Gomp which, void* name, void* /*address*/) {
  const GompRuntime& runtime = entered_count > 0 ? *entered[--entered_count % entered.size()] : guess;
  const LockCost cost(was_contended);
  Handover& handover = handover_of(section_of(runtime, start, name));
  handover.time.store(handover.users-- > 1 ? ticks() : Handover::unwanted, std::memory_order_relaxed);
  return forward(runtime, which, name);
}

template <Gomp test>
uintptr_t set_lock(const GompRuntime& runtime, Gomp which, void* lock, void* address) {
  if (!is_watching() || member() == nullptr) return forward(runtime, which, lock);
  if (static_cast<int>(forward(runtime, test, lock)) == 0)
    await_release(lock, ThreadFunction::set_lock, address, [&] { return forward(runtime, which, lock); });
  handover_of(lock).note(lock, ThreadFunction::unset_lock, address, Handover::held);
  return 0;
}

uintptr_t unset_lock(const GompRuntime& runtime, Gomp which, void* lock, void* address) {
  const bool is_wanted = is_awaited(lock);
  const LockCost cost(is_wanted);
  if (is_wanted)
    note_release(lock, ThreadFunction::unset_lock, address);
  else if (this_member != nullptr && handover_of(lock).holder_of(lock) != 0)
    handover_of(lock).time.store(Handover::unwanted, std::memory_order_relaxed);
  return forward(runtime, which, lock);
}

}  // namespace

#define RANKSCOPE_GOMP(name, ...)                                                \
  RANKSCOPE_EXPORT uintptr_t wrap_##name(void* argument) __asm__(#name);         \
  uintptr_t wrap_##name(void* argument) {                                        \
    void* address = __builtin_return_address(0);                                 \
    const GompRuntime& runtime = runtime_for(address);                           \
    constexpr Recorded* recorded = __VA_ARGS__;                                  \
    return runtime.is_libgomp ? recorded(runtime, Gomp::name, argument, address) \
                              : forward(runtime, Gomp::name, argument);          \
  }

// NOLINTBEGIN(readability-identifier-naming)
RANKSCOPE_GOMP(GOMP_barrier, at_barrier)
RANKSCOPE_GOMP(GOMP_barrier_cancel, at_barrier)
RANKSCOPE_GOMP(GOMP_loop_end, at_barrier)
RANKSCOPE_GOMP(GOMP_loop_end_cancel, at_barrier)
RANKSCOPE_GOMP(GOMP_sections_end, at_barrier)
RANKSCOPE_GOMP(GOMP_sections_end_cancel, at_barrier)
RANKSCOPE_GOMP(GOMP_single_copy_start, at_barrier)
RANKSCOPE_GOMP(GOMP_single_copy_end, at_barrier)

RANKSCOPE_GOMP(GOMP_critical_start, enter_section<ThreadFunction::critical, ThreadFunction::end_critical>)
RANKSCOPE_GOMP(GOMP_critical_name_start,
               enter_section<ThreadFunction::critical, ThreadFunction::end_critical>)
RANKSCOPE_GOMP(GOMP_atomic_start, enter_section<ThreadFunction::atomic, ThreadFunction::end_atomic>)
RANKSCOPE_GOMP(GOMP_critical_end, leave_section<Gomp::GOMP_critical_start>)
RANKSCOPE_GOMP(GOMP_critical_name_end, leave_section<Gomp::GOMP_critical_name_start>)
RANKSCOPE_GOMP(GOMP_atomic_end, leave_section<Gomp::GOMP_atomic_start>)

RANKSCOPE_GOMP(GOMP_ordered_start, await_team<ThreadFunction::ordered, order_of>)
RANKSCOPE_GOMP(GOMP_ordered_end, end_ordered)
RANKSCOPE_GOMP(GOMP_taskwait, await_team<ThreadFunction::taskwait, ended_tasks_of>)
RANKSCOPE_GOMP(GOMP_taskwait_depend, await_team<ThreadFunction::taskwait, ended_tasks_of>)
RANKSCOPE_GOMP(GOMP_taskgroup_end, await_team<ThreadFunction::taskgroup, ended_tasks_of>)

RANKSCOPE_GOMP(omp_set_lock, set_lock<Gomp::omp_test_lock>)
RANKSCOPE_GOMP(omp_set_lock_, set_lock<Gomp::omp_test_lock_>)
RANKSCOPE_GOMP(omp_set_nest_lock, set_lock<Gomp::omp_test_nest_lock>)
RANKSCOPE_GOMP(omp_set_nest_lock_, set_lock<Gomp::omp_test_nest_lock_>)
RANKSCOPE_GOMP(omp_unset_lock, unset_lock)
RANKSCOPE_GOMP(omp_unset_lock_, unset_lock)
RANKSCOPE_GOMP(omp_unset_nest_lock, unset_lock)
RANKSCOPE_GOMP(omp_unset_nest_lock_, unset_lock)
// NOLINTEND(readability-identifier-naming)

}  // namespace rankscope::recorder::threads
