#include "recorder/threads/members.hpp"

#include <unistd.h>

#include <cstdio>

#include "recorder/core/binding.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/sampling/timer_source.hpp"
#include "recorder/threads/handovers.hpp"

namespace rankscope::recorder::threads {
namespace {

Mutex mutex;
std::atomic<Member*> newest;  // the list only grows
pthread_key_t at_thread_exit;

/// Static, since a leak checker does not look into mapped memory, and would take what it points to for lost.
alignas(Member) std::array<std::array<std::byte, sizeof(Member)>, 2048> rooms;
size_t rooms_used;

void detach_member(void* /*unused*/) {
  Member* own = this_member;
  this_member = nullptr;
  is_left_out = true;
  if (own == nullptr) return;
  const io::Busy busy;
  const io::NoCancel no_cancel;
  own->log.end(ticks(), nanoseconds(CLOCK_THREAD_CPUTIME_ID));
  own->log.stream().drain();
  const Lock lock(mutex);
  own->tid = 0;
}

Member* take_unused() {
  const Lock lock(mutex);
  Member* found = newest;
  while (found != nullptr && found->tid != 0) found = found->next;
  if (found == nullptr) {
    if (rooms_used == rooms.size()) return nullptr;
    found = new (rooms[rooms_used++].data()) Member();
    found->next = newest;
    newest = found;
  }
  if (!found->log.open(process_id())) return nullptr;
  found->wanted_lock = found->lock_at_last_beat = nullptr;
  found->told_cpu_time = 0;
  found->tid = gettid();
  return found;
}

/// The second number in schedstat.
uint64_t time_descheduled(int tid) {
  Line path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/schedstat", tid);
  char* rest = nullptr;
  const Line line = read_line(path.data());
  return std::strtoull(line.data(), &rest, 10) > 0 ? std::strtoull(rest, nullptr, 10) : 0;
}

int holder_for(const Member& waiter, const void* lock) {
  if (waiter.holder != 0) return waiter.holder;
  const uint32_t id = handover_of(lock).holder_of(lock);
  for (const Member* other = newest; other != nullptr; other = other->next)
    if (other->tid != 0 && other->log.id() == id) return other->tid;
  return 0;
}

}  // namespace

void begin_members() {
  if (!settings.threads || pthread_key_create(&at_thread_exit, detach_member) != 0) return;
  reserve_definitions();
  scan_modules();
  std::array<void*, 1> frames{};
  unwind(frames);  // the first time loads a library
  // A child shares the ring with its parent.
  pthread_atfork(nullptr, nullptr, [] {
    is_on = false;
    this_member = nullptr;
  });
  is_on = true;
}

Member* attach_member(const Releaser& creator, const void* routine) {
  if (!is_on || is_left_out) return nullptr;
  const io::Busy busy;
  const io::NoCancel no_cancel;
  Member* own = take_unused();
  is_left_out = own == nullptr;
  if (own == nullptr) {
    warn_once("too many threads, or out of memory; the job goes on, and a thread is left out");
    return nullptr;
  }
  pthread_setspecific(at_thread_exit, own);
  Define(format::Definition::thread).number(own->log.id()).number(own->tid);
  define_binding();
  own->log.start(ticks(), creator, static_cast<uint64_t>(pthread_self()),
                 reinterpret_cast<uintptr_t>(routine));
  return this_member = own;
}

void watch_members() {
  if (newest == nullptr) return;
  const Lock lock(mutex);
  for (Member* one = newest; one != nullptr; one = one->next) {
    if (one->tid == 0) continue;
    const void* wanted = one->wanted_lock.load(std::memory_order_relaxed);
    const int holder = wanted != nullptr && wanted == one->lock_at_last_beat ? holder_for(*one, wanted) : 0;
    if (holder != one->told_holder) Define(format::Definition::holder).number(one->log.id()).number(holder);
    one->lock_at_last_beat = wanted;
    one->told_holder = holder;
  }
}

bool needs_another_thread(int tid) {
  for (const Member* one = newest; one != nullptr; one = one->next) {
    const Wait* wait = one->tid == tid ? one->log.wait() : nullptr;
    // OpenMP's come first. A mutex has a holder only in a wait without a deadline.
    if (wait != nullptr)
      return wait->function <= ThreadFunction::join || wait->function == ThreadFunction::spin_lock ||
             one->holder != 0;
  }
  return false;
}

uint64_t drain_members() {
  uint64_t progress = 0;
  for (Member* one = newest; one != nullptr; one = one->next) {
    one->log.stream().drain();
    progress += one->log.events();
  }
  const Lock lock(mutex);
  for (Member* one = newest; one != nullptr; one = one->next) {
    const uint64_t cpu_time = one->tid != 0 ? nanoseconds(cpu_clock_of(one->tid)) : 0;
    if (cpu_time <= one->told_cpu_time + one->told_cpu_time / 8) continue;
    one->told_cpu_time = cpu_time;
    const uint64_t descheduled = time_descheduled(one->tid);
    Define(format::Definition::cpu_time).number(one->log.id()).number(cpu_time).number(descheduled);
  }
  return progress;
}

}  // namespace rankscope::recorder::threads
