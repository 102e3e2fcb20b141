#include "recorder/threads/tasks.hpp"

#include "recorder/threads/handovers.hpp"

namespace rankscope::recorder::threads {

const void* new_tasks_of(const Region* region) { return &region->site; }
const void* ended_tasks_of(const Region* region) { return &region->number; }
const void* order_of(const Region* region) { return &region->forked; }

Region* current_region() {
  return this_member != nullptr && is_watching() ? this_member->log.region() : nullptr;
}

void note_new_task(void* address) {
  Region* region = this_member != nullptr ? this_member->log.region() : nullptr;
  if (region == nullptr) return;
  // Once the thread has arrived the region may be gone; if not, the task that it runs has done this already.
  if (!this_member->log.has_arrived() && !region->must_stay.load(std::memory_order_relaxed))
    region->must_stay.store(true, std::memory_order_relaxed);
  note_release(new_tasks_of(region), ThreadFunction::new_task, address);
}

RunningTask begin_task() {
  if (this_member == nullptr || this_member->log.region() == nullptr || is_in_mpi()) return {};
  const Writing writing;
  ConstructLog& log = this_member->log;
  RunningTask task{.is_recorded = true, .interrupts = log.wait() != nullptr, .began = ticks()};
  if (!task.interrupts) return task;
  task.wait = *log.wait();
  // It became ready when it was made, or when a task before it ended.
  const void* made = new_tasks_of(log.region());
  const void* ended = ended_tasks_of(log.region());
  const void* later = handover_of(made).time > handover_of(ended).time ? made : ended;
  log.end_wait(task.began, handover_of(later).releaser(later, log, task.began), true);
  return task;
}

void end_task(const RunningTask& task, void* address) {
  if (!task.is_recorded || this_member == nullptr) return;
  const Writing writing;
  ConstructLog& log = this_member->log;
  const uint64_t now = ticks();
  log.task(site_of(ThreadFunction::task, address), task.began, now);
  const void* ended = ended_tasks_of(log.region());
  if (task.interrupts) {
    handover_of(ended).note(ended, ThreadFunction::end_task, address, now);
    log.begin_wait(task.wait, now);
  }
}

}  // namespace rankscope::recorder::threads
