#include "recorder/core/thread.hpp"

#include <unistd.h>

#include "recorder/core/definitions.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/process.hpp"
#include "recorder/threads/other_threads.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
std::atomic<Thread*> newest;  // the list only grows
pthread_key_t at_thread_exit;

void detach_thread(void* value) {
  if (!is_recording()) return;
  auto& thread = *static_cast<Thread*>(value);
  thread.log.stream().settle();
  thread.log.stream().drain();
  Define(format::Definition::thread_exit).number(thread.log.stream().id());
  this_thread = nullptr;
  const Lock lock(mutex);
  thread.in_use = false;
}

Thread* take_unused() {
  const Lock lock(mutex);
  Thread* thread = newest;
  while (thread != nullptr && thread->in_use) thread = thread->next;
  if (thread == nullptr) {
    thread = allocate<Thread>();
    if (thread == nullptr) return nullptr;
    thread->next = newest;
    newest = thread;
  }
  thread->in_use = thread->log.open(process_id());
  return thread->in_use ? thread : nullptr;
}

}  // namespace

void begin_threads() { pthread_key_create(&at_thread_exit, detach_thread); }

Thread* attach_thread() {
  const KeepErrno keep;
  Thread* thread = take_unused();
  if (thread == nullptr) {
    warn_once("out of memory; the job goes on, and a thread's calls are only counted");
    log_file::count_lost(1);
    return nullptr;
  }
  thread->depth = thread->still_polled = 0;
  thread->abandon = nullptr;
  thread->sites.forget_paths();
  thread->sealed = thread->polling = false;
  pthread_setspecific(at_thread_exit, thread);
  Define(format::Definition::thread).number(thread->log.stream().id()).number(gettid());
  threads::set_other_thread(false);
  return this_thread = thread;
}

MpiActivity mpi_activity() {
  MpiActivity all;
  for (Thread* thread = newest; thread != nullptr; thread = thread->next) {
    all.completed += thread->log.completed();
    all.is_blocked = all.is_blocked || (std::atomic_ref(thread->depth).load(std::memory_order_relaxed) > 0 &&
                                        !thread->polling && !thread->log.has_poll_run());
  }
  return all;
}

uint64_t drain_threads() {
  uint64_t completed = 0;
  for (Thread* thread = newest; thread != nullptr; thread = thread->next) {
    thread->log.stream().drain();
    // Read in this order, the difference may be too small but never too large.
    const uint64_t all = thread->log.completed();
    std::atomic_thread_fence(std::memory_order_acquire);
    completed += all - std::min(all, thread->tries.futile.load(std::memory_order_relaxed));
  }
  return completed;
}

}  // namespace rankscope::recorder
