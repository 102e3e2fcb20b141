// OpenMP's tasks, under either runtime. A thread that runs a task from within a wait is not waiting
// meanwhile.
#pragma once

#include "recorder/threads/construct_log.hpp"

namespace rankscope::recorder::threads {

struct RunningTask {
  Wait wait;  ///< that it interrupts
  bool is_recorded = false, interrupts = false;
  uint64_t began = 0;
};

void note_new_task(void* address);
RunningTask begin_task();
/// `address` names the task.
void end_task(const RunningTask& task, void* address);

// The objects under which a team's threads leave their notes.
const void* new_tasks_of(const Region* region);
const void* ended_tasks_of(const Region* region);
const void* order_of(const Region* region);

/// The region whose share this thread is working on, if that is recorded.
Region* current_region();

}  // namespace rankscope::recorder::threads
